import { find, say } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Control */

/** The fields of a server's form. What the person has entered outlasts a reload of the tab. */
export class Fields {
  #form;
  #draftKey;
  /** @type {Control[]} */
  #controls;

  /**
   * @param {HTMLFormElement} form
   * @param {string} draftKey
   */
  constructor(form, draftKey) {
    this.#form = form;
    this.#draftKey = draftKey;
    this.#controls = [...form.querySelectorAll("fieldset :is(input, textarea)")].filter(isControl);
    this.#controls.filter(isDateAndTime).forEach(showInLocalTime);
    this.#restoreDraft();
    form.addEventListener("input", () => this.#saveDraft());
  }

  /** Returns what the fields show. */
  values() {
    const values = new URLSearchParams();
    for (const control of this.#controls) {
      if (isOption(control) && !control.checked) continue;
      values.append(control.name, isDateAndTime(control) ? withOffset(control) : control.value);
    }
    return values;
  }

  /** Returns a problem for each date that is only partly filled in. A browser would send it as empty. */
  unreadable() {
    const partial = this.#controls.filter((control) => control.validity.badInput);
    return Object.fromEntries(partial.map(({ name }) => [name, "complete it, or clear it"]));
  }

  /**
   * Shows each problem by its field, and moves the focus to the first.
   * @param {Record<string, string>} problems by the names of their controls
   */
  mark(problems) {
    for (const control of this.#controls) {
      const note = find(fieldOf(control), ".problem", HTMLElement);
      const problem = problems[control.name];
      say(note, problem ? problem.charAt(0).toUpperCase() + problem.slice(1) : "");
      note.id = `${this.#draftKey} ${control.name}`.replaceAll(" ", "-");
      control.ariaInvalid = String(Boolean(problem));
      control.setAttribute("aria-describedby", note.id);
    }
    this.#controls.find(({ name }) => problems[name])?.focus();
  }

  /** Keeps what the fields show, and lets nobody change it. */
  close() {
    for (const field of this.#form.querySelectorAll("fieldset")) field.disabled = true;
    useStorage((storage) => storage.removeItem(this.#draftKey));
  }

  #saveDraft() {
    const draft = this.#controls.map((control) => (isOption(control) ? control.checked : control.value));
    useStorage((storage) => storage.setItem(this.#draftKey, JSON.stringify(draft)));
  }

  #restoreDraft() {
    useStorage((storage) => {
      /** @type {(string | boolean)[]} */
      const draft = JSON.parse(storage.getItem(this.#draftKey) ?? "[]");
      for (const [i, saved] of draft.entries()) {
        const control = this.#controls[i];
        if (control && isOption(control)) control.checked = saved === true;
        else if (control) control.value = String(saved);
      }
    });
  }
}

/**
 * The form works without storage, which a browser may refuse.
 * @param {(storage: Storage) => void} use
 */
function useStorage(use) {
  try {
    use(sessionStorage);
  } catch (error) {
    console.warn("A reload will empty the form:", error);
  }
}

/**
 * @param {Element} element
 * @returns {element is Control}
 */
function isControl(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "radio" | "checkbox"}}
 */
function isOption(control) {
  return control.type === "radio" || control.type === "checkbox";
}

/** @param {Control} control */
function isDateAndTime(control) {
  return control.type === "datetime-local";
}

/** @param {Control} control */
function fieldOf(control) {
  return control.closest("fieldset") ?? control;
}

/** @param {Control} control a date and time */
function showInLocalTime(control) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  find(fieldOf(control), ".zone", HTMLElement).textContent = `In your time zone, ${zone}.`;
  if (!control.dataset.default) return;
  const time = new Date(control.dataset.default);
  const local = new Date(time.getTime() - 60_000 * time.getTimezoneOffset());
  if (time.getSeconds() > 0) control.setAttribute("step", "1");
  control.value = local.toISOString().slice(0, "2026-01-31T09:30:00".length);
  control.dataset.shown = control.value;
}

/**
 * Returns a date and time as RFC 3339 writes it. A default that was left alone is returned as it came.
 * @param {Control} control
 */
function withOffset(control) {
  if (!control.value) return "";
  if (control.value === control.dataset.shown) return control.dataset.default ?? "";
  const east = -new Date(control.value).getTimezoneOffset();
  const [hours, minutes] = [east / 60, east % 60].map((n) => String(Math.abs(Math.trunc(n))).padStart(2, "0"));
  const seconds = control.value.length === "2026-01-31T09:30".length ? ":00" : "";
  return `${control.value}${seconds}${east < 0 ? "-" : "+"}${hours}:${minutes}`;
}
