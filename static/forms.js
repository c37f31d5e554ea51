// A form is sent once and shows its errors, and a button with a key can be pressed with it.
const DOUBLE_CLICK_MS = 3000;
let lastSent = new WeakMap();

const isSubmission = (detail) => detail.requestConfig.triggeringEvent?.type === "submit";

function lock(form, isLocked) {
  for (const button of form.querySelectorAll("button[name=action]")) button.disabled = isLocked;
}

// Previews name no action, even if a button was pressed before.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches("form")) return;
  delete detail.parameters.action;
  const button = detail.triggeringEvent?.submitter;
  if (button) detail.parameters.action = button.value;
});

// Signing in again in another tab changes the token, and this page's forms must go on working.
function renewToken(form) {
  const [, token] = document.cookie.match(/(?:^|; )csrftoken=(\w+)/) ?? [];
  const field = form.elements?.csrfmiddlewaretoken;
  if (token && field) field.value = token;
}

function showError() {
  const errors = document.querySelectorAll("#trouble, .errorlist, .findings.error");
  const first = [...errors].find((error) => !error.hidden);
  if (!first) return;
  first.closest("details")?.setAttribute("open", "");
  first.tabIndex = -1;
  first.focus({ preventScroll: true });
  first.scrollIntoView({ block: first.offsetHeight > innerHeight ? "start" : "center" });
}

document.addEventListener("htmx:confirm", ({ detail }) => renewToken(detail.elt));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches("[hx-post]")) return lock(form, true);
  if (!form.matches("[method=post]")) return;
  // The browser would drop the first answer, which may hold a secret that is shown only once.
  if (event.timeStamp - lastSent.get(form) < DOUBLE_CLICK_MS) return event.preventDefault();
  lastSent.set(form, event.timeStamp);
  renewToken(form);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (!isSubmission(detail) || detail.xhr.getResponseHeader("HX-Redirect")) return;
  lock(detail.elt, false);
  showError();
});

// Typed text is not given up unasked, unless the page is left by saving it.
let savingForm = null;
document.addEventListener("submit", ({ target }) => target.matches("[hx-post]") || (savingForm = target));
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (detail.xhr.getResponseHeader("HX-Redirect")) savingForm = detail.elt;
});

function hasUnsavedText(form) {
  const isTypedIn = (area) => area.value !== area.defaultValue;
  return form.matches("[data-unsaved]") || [...form.querySelectorAll("[data-guarded]")].some(isTypedIn);
}

addEventListener("beforeunload", (event) => {
  if ([...document.forms].some((form) => form !== savingForm && hasUnsavedText(form))) event.preventDefault();
});

addEventListener("pageshow", ({ persisted }) => {
  savingForm = null;
  lock(document, false);
  lastSent = new WeakMap();
  if (!persisted) showError();
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
});
