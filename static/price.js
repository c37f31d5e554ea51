// A form starts work only at a price that was on the screen when its button was pressed.
const form = document.querySelector("form.start");
const start = form.querySelector("[value=start]");

// Each preview says which parts of the form do not matter yet, and what the button would do.
function followThePreview() {
  const { needless, startLabel } = form.elements.shown_price.dataset;
  for (const part of form.querySelectorAll("[data-part]")) {
    part.hidden = needless.split(" ").includes(part.dataset.part);
  }
  form.querySelector(":scope > .fields").hidden = !form.querySelector(":scope > .fields > :not([hidden])");
  start.textContent = startLabel;
}
followThePreview();
form.addEventListener("htmx:afterSwap", followThePreview);

// Somebody may have changed the rules in another tab.
addEventListener("focus", () => form.querySelector("#denied") && form.dispatchEvent(new Event("chosen")));

// Enter asks for the price, and presses no button.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input:not([type=file]), select")) return;
  event.preventDefault();
  form.dispatchEvent(new Event("chosen"));
});

// A press waits for a preview that is under way, whose price nobody has seen yet.
let shownAtThePress = "";
form.addEventListener("submit", () => (shownAtThePress = form.elements.shown_price.value), { capture: true });
form.addEventListener("htmx:configRequest", ({ detail }) => (detail.parameters.shown_price = shownAtThePress));

// The first half of a double click may bring up the price, which the second half has not read.
start.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

// A later preview would take the waiting press's place, and leave the buttons locked.
form.addEventListener("htmx:confirm", (event) => {
  const isPreview = event.detail.triggeringEvent?.type !== "submit";
  if (isPreview && start.disabled) event.preventDefault();
});
