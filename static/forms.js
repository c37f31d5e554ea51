// A form that spends is sent once, and a button with a key can be pressed with it.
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

document.addEventListener("submit", ({ target }) => target.matches("[hx-post]") && lock(target, true));

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (isSubmission(detail) && !detail.xhr.getResponseHeader("HX-Redirect")) lock(detail.elt, false);
});

addEventListener("pageshow", () => lock(document, false));

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
});
