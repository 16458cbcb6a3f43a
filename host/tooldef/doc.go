// Package tooldef puts tools in the form that a model's API takes, and puts the model's
// calls back in the form that the tools' servers take.
//
// An API refuses a whole request for one definition that breaks its rules. So a schema is
// rewritten where it has to be, and a tool that cannot be expressed is left out with a reason.
// The rules come from each provider's documentation and SDK. No live API was called to test them.
//
// # What changes
//
//   - A union at the top becomes one object with the properties of all its alternatives.
//   - A constraint that the API lacks becomes words in the description. The server still checks it.
//   - A name that the API refuses becomes the nearest that it takes, and is put back in the call.
//   - In strict mode, an optional property becomes required and nullable, and a null is removed from the call. If the
//     property may also be null, the model writes "SET_TO_NULL" for that.
//   - In strict mode and for Gemini, a map, a value of any type, a recursion or an eleventh level becomes a string of
//     JSON, which is decoded in the call. Properties that the schema does not name cannot be given.
//
// # Limits
//
// There is no form for Anthropic's strict mode, whose limit on a grammar's size is not published. OpenAI's fine-tuned
// models take fewer keywords than the strict forms use. A schema that is rewritten loses its titles, and a reference
// to an anchor or to another document is not followed. A call that fits two alternatives is restored as the first.
// Reading a schema costs at most a fixed multiple of its size, whatever its references do.
package tooldef
