// Parts of a page that refresh themselves must leave alone what someone is reading.
const trouble = document.getElementById("trouble");

Object.assign(Idiomorph.defaults.callbacks, {
  beforeAttributeUpdated: (name) => name !== "open",
  beforeNodeMorphed: (node) => !node.classList?.contains("panel"),
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  const tasks = document.getElementById("tasks");
  const isReading = tasks && (tasks.querySelector("[open]") || tasks.getBoundingClientRect().top < 0);
  if (detail.elt.id === "poll" && isReading) detail.parameters.steady = "1";
});

document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.matches("details:not([open]), .tasks > :not([open]) *")) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname === "/sign-in") {
    event.preventDefault();
    event.detail.xhr.wasSignedOut = true;
  }
});

function reasonIn({ responseText, status }) {
  const errorPage = new DOMParser().parseFromString(responseText, "text/html");
  const [title, advice] = errorPage.querySelectorAll("[data-reason]");
  if (advice) return `${title.textContent}. ${advice.textContent}`;
  return status === 413 ? "The upload is too large." : `The server refused the last request (status ${status}). Reload the page.`;
}

document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  trouble.hidden = xhr.status === 200 && !xhr.wasSignedOut;
  if (xhr.wasSignedOut) trouble.textContent = "You are signed out. Sign in again in another tab, and nothing here is lost.";
  else if (!xhr.status) trouble.textContent = "The server does not answer, or a chosen file has changed since it was chosen.";
  else if (!trouble.hidden) trouble.textContent = reasonIn(xhr);
});
