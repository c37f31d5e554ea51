// Files and folders, dropped or chosen. A form drops a file's folders, so its path goes beside it.
const NEVER_SENT = /^(\.git|\.env(\..*)?|\.skilleval|\.venv|node_modules)$/;
// This may hold a key. It is sent empty, so that the preview can say that it has no effect.
const SENT_EMPTY = "skill-bench.json";

async function filesIn(entry) {
  if (NEVER_SENT.test(entry.name)) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const found = [];
  for (let part; (part = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(...(await Promise.all(part.map(filesIn))).flat());
  }
  return found;
}

const withPaths = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file]);

for (const zone of document.querySelectorAll("[data-drop]")) {
  const { form, dataset: { drop: name } } = zone;
  const chosen = zone.querySelector(".chosen");
  // The files wait in an input of their own, and each chooser is emptied after use. One that still
  // held a file would report no change when that file is mended and chosen again.
  const choosers = zone.querySelectorAll("[type=file]");
  const holder = Object.assign(document.createElement("input"), { type: "file", name, multiple: true, hidden: true, autocomplete: "off" });
  zone.append(holder);

  function choose(entries) {
    const kept = entries.filter(([path]) => !path.split("/").some((part) => NEVER_SENT.test(part)));
    const paths = kept.map(([path]) => path);
    const list = new DataTransfer();
    for (const [, file] of kept) list.items.add(file.name === SENT_EMPTY ? new File([], file.name) : file);
    holder.files = list.files;
    form.elements[`${name}_paths`].value = JSON.stringify(paths);
    chosen.hidden = !kept.length;
    const tops = [...new Set(paths.map((path) => path.split("/")[0]))].slice(0, 3).join(", ");
    chosen.querySelector("output").value = kept.length > 1 ? `${tops} (${kept.length} files)` : tops;
    form.dispatchEvent(new Event("chosen"));
  }

  for (const input of choosers) {
    input.removeAttribute("name");
    // Until `choose` has left out what must not be sent.
    input.addEventListener("input", (event) => event.stopPropagation());
    input.addEventListener("change", () => {
      choose(withPaths(input.files));
      input.value = "";
    });
  }
  // Going back, a browser restores pasted text only after the form has asked for its preview.
  addEventListener("pageshow", () => setTimeout(() => {
    const paste = zone.querySelector("details");
    if (paste.open || !paste.querySelector("textarea").value) return;
    paste.open = true;
    form.dispatchEvent(new Event("chosen"));
  }));
  chosen.querySelector("button").addEventListener("click", () => choose([]));
  zone.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    const { files, items } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    choose(entries.length ? (await Promise.all(entries.map(filesIn))).flat() : withPaths(files));
  });
}
