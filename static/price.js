// A form starts work only at a price that was on the screen when its button was pressed.
const form = document.querySelector("form.start");

// Enter also picks a suggestion, so it asks for the price and presses no button.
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
form.querySelector("[value=start]").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

// A later preview would take the waiting press's place, and leave the buttons locked.
form.addEventListener("htmx:confirm", (event) => {
  const isPreview = event.detail.triggeringEvent?.type !== "submit";
  if (isPreview && form.querySelector("[value=start]").disabled) event.preventDefault();
});
