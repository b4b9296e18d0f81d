// Sends a file straight to the server. dcc.Upload would pass it through the page as base64 text,
// which is ten times slower and crashes the tab on large files.
(() => {
  const dropZone = () => document.querySelector(".drop-zone");
  let request = null;
  let chosenUrl; // of a button that sends its file elsewhere than the zone does

  function show(zone, state, error = "") {
    zone.dataset.state = state;
    zone.querySelector(".upload-error").textContent = error;
  }

  function upload(zone, file, url = zone.dataset.url) {
    if (!file || request) return;
    const limit = Number(zone.dataset.mostBytes);
    if (file.size > limit) {
      const megabytes = (limit / 1e6).toLocaleString("en");
      return show(zone, "", `The file is larger than the limit of ${megabytes} MB.`);
    }
    const bar = zone.querySelector("progress");
    bar.value = 0;
    show(zone, "busy");

    request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    request.setRequestHeader("X-File-Name", encodeURIComponent(file.name));
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
    request.onabort = () => show(zone, "");
    request.onerror = () => show(zone, "", "The upload was interrupted. Please try again.");
    request.onload = () => {
      const { study, open, error } = request.response ?? { error: "The server refused the file." };
      show(zone, "", error);
      if (open) window.dash_clientside.studies.open(open);
      if (study) window.dash_clientside.set_props(zone.dataset.store, { data: study });
    };
    request.onloadend = () => (request = null);
    request.send(file);
  }

  // Dash has no file input of its own, so one is kept outside its part of the page.
  const chooser = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  document.body.append(chooser);
  chooser.addEventListener("change", () => {
    if (dropZone()) upload(dropZone(), chooser.files[0], chosenUrl);
    chooser.value = "";
  });

  document.addEventListener("click", ({ target }) => {
    const { upload: action, url } = target.closest("[data-upload]")?.dataset ?? {};
    if (action) chosenUrl = url;
    if (action === "cancel") request?.abort();
    if (action === "choose") Object.assign(chooser, { accept: dropZone().dataset.accept }).click();
  });

  // The whole page takes the drop, since a near miss would make the browser open the file instead.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const zone = dropZone();
      if (!zone || request) return;
      show(zone, type === "dragover" ? "over" : "");
      if (type === "drop") upload(zone, event.dataTransfer.files[0]);
    });
  }
})();
