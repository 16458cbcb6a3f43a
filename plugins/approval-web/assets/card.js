import { find, say } from "./dom.js";
import { Fields } from "./fields.js";

/** @typedef {{id: string, ending: string, summary: string}} Ending */

/** How long the buttons of a card that has just appeared or moved ignore a click that was meant for another. */
const holdTime = 700;
const answerTimeout = 10_000;
const attempts = 3;
const retryAfter = 500;

/** A card shows one question, sends its answer, and then shows what became of it. */
export class Card {
  /** When the question ended, or 0 while it waits. */
  endedAt = 0;

  #article;
  #form;
  #fields;
  #footer;
  #outcome;
  #problem;
  #onEnd;
  #deadline;
  #heldUntil = 0;
  #isSending = false;

  /**
   * @param {HTMLElement} article
   * @param {() => void} onEnd
   */
  constructor(article, onEnd) {
    this.id = article.id;
    this.title = find(article, "h2", HTMLElement).textContent;
    this.#article = article;
    this.#onEnd = onEnd;
    this.#form = find(article, "form", HTMLFormElement);
    this.#fields = new Fields(this.#form, `draft ${this.id}`);
    this.#footer = find(article, "footer", HTMLElement);
    this.#outcome = find(this.#footer, ".outcome", HTMLElement);
    this.#problem = find(this.#footer, ".problem", HTMLElement);
    const seconds = Number(article.dataset.seconds);
    this.#deadline = seconds ? Date.now() + 1000 * seconds : undefined;

    this.#form.addEventListener("submit", (event) => this.#submit(event));
    this.#form.addEventListener("focusin", (event) => this.#uncover(event.target));
    for (const type of ["focusin", "pointerdown"]) {
      this.#form.addEventListener(type, () => article.classList.remove("is-new"));
    }
    for (const button of article.querySelectorAll(".unfold")) {
      button.addEventListener("click", () => {
        button.ariaExpanded = String(button.ariaExpanded !== "true");
        button.scrollIntoView({ block: "nearest" });
      });
    }
    this.hold();
  }

  get isNew() {
    return this.#article.classList.contains("is-new") && document.activeElement !== this.#article;
  }

  markNew() {
    this.#article.classList.add("is-new");
  }

  /** Reports whether the card starts further down than it does when it is shown. */
  isBelow() {
    const shownAt = parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
    return this.#article.getBoundingClientRect().top > shownAt + 1 && document.activeElement !== this.#article;
  }

  /** Brings the top of the card into view. The focus goes to the card, where no key answers it. */
  show() {
    this.#article.scrollIntoView({ block: "start" });
    this.#article.focus({ preventScroll: true });
  }

  remove() {
    this.#article.remove();
  }

  hold() {
    this.#heldUntil = Date.now() + holdTime;
    this.#showReadiness();
    setTimeout(() => this.#showReadiness(), holdTime + 20);
  }

  countDown() {
    if (!this.#deadline) return;
    const left = Math.max(0, Math.round((this.#deadline - Date.now()) / 1000));
    const time = find(this.#article, ".time", HTMLElement);
    time.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
    time.classList.toggle("short", left < 30);
  }

  /**
   * Ends the card, unless an answer is on its way. The response to that says more.
   * @param {Ending} ending
   */
  noteEnding(ending) {
    if (!this.#isSending) this.#end(ending);
  }

  get #isReady() {
    return !this.endedAt && !this.#isSending && Date.now() >= this.#heldUntil;
  }

  /** A button that is disabled would lose the focus, so these only say that they are. */
  #showReadiness() {
    for (const button of this.#footer.querySelectorAll("button")) button.ariaDisabled = String(!this.#isReady);
  }

  /**
   * Scrolls a control that has the focus out from behind the buttons, which stay at the bottom of the window.
   * @param {EventTarget | null} focused
   */
  #uncover(focused) {
    if (!(focused instanceof HTMLElement) || !focused.matches(":focus-visible:not(footer *)")) return;
    focused.style.scrollMarginBottom = `${this.#footer.offsetHeight + 8}px`;
    focused.scrollIntoView({ block: "nearest" });
  }

  /** @param {SubmitEvent} event */
  async #submit(event) {
    event.preventDefault();
    if (!this.#isReady || !(event.submitter instanceof HTMLButtonElement)) return;
    const choice = event.submitter.value;
    const unreadable = choice === "accept" ? this.#fields.unreadable() : {};
    if (this.#showProblems(unreadable)) return;

    const body = choice === "accept" ? this.#fields.values() : new URLSearchParams();
    body.set("id", this.id);
    body.set("choice", choice);
    this.#isSending = true;
    this.#showReadiness();
    try {
      await this.#send(body);
    } catch {
      say(this.#problem, "Mooring did not confirm your answer. Try again.");
    }
    this.#isSending = false;
    this.#showReadiness();
  }

  /**
   * An answer names its question, so it is safe to send it again.
   * @param {URLSearchParams} body
   */
  async #send(body) {
    for (let attempt = 1; ; attempt++) {
      try {
        const response = await fetch("answer", { method: "POST", body, signal: AbortSignal.timeout(answerTimeout) });
        if (response.ok) this.#end(await response.json());
        else if (response.status === 422) this.#showProblems(await response.json());
        else if (response.status === 400) say(this.#problem, `Nothing was sent: ${await response.text()}`);
        else throw new Error(`the status is ${response.status}`);
        return;
      } catch (error) {
        if (attempt === attempts) throw error;
        await new Promise((resolve) => setTimeout(resolve, retryAfter));
      }
    }
  }

  /**
   * Reports whether there are any.
   * @param {Record<string, string>} problems by the names of their controls
   */
  #showProblems(problems) {
    const any = Object.keys(problems).length > 0;
    say(this.#problem, any ? "Nothing was sent. See the note by each field." : "");
    this.#fields.mark(problems);
    return any;
  }

  /** @param {Ending} ending */
  #end({ ending, summary }) {
    const hadFocus = this.#form.contains(document.activeElement);
    this.endedAt = Date.now();
    this.#article.classList.remove("is-new");
    this.#article.dataset.ending = ending;
    find(this.#article, ".time", HTMLElement).textContent = "Ended";
    say(this.#outcome, summary);
    if (hadFocus) this.#outcome.focus({ preventScroll: true });
    this.#fields.close();
    this.#showReadiness();
    this.#onEnd();
  }
}
