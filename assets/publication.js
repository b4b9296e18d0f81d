// The dialog that exports a card's figure at a journal's size, as SVG or a 300 dpi PNG.
(() => {
  const DPI = 300;
  const number = (name, label, min, max) =>
    `<label class="field"><span class="field-name">${label}</span><input name="${name}"
      type="number" min="${min}" max="${max}" step="any" required class="form-control form-control-sm"></label>`;
  const text = (name, label) =>
    `<label class="field"><span class="field-name">${label}</span><input name="${name}"
      maxlength="200" autocomplete="off" class="form-control form-control-sm"></label>`;
  const dialog = Object.assign(document.createElement("dialog"), { className: "publication" });
  dialog.setAttribute("aria-label", "Figure for publication");
  dialog.innerHTML = `<form method="dialog">
    <h2>Figure for publication</h2>
    ${number("width", "Width (mm)", 40, 400)}${number("height", "Height (mm)", 30, 600)}
    ${number("points", "Text size (pt)", 5, 20)}
    <p class="hint">Journals often ask for 85 mm across one column, or 170 mm across two.</p>
    ${text("heading", "Title")}${text("x", "Horizontal axis")}${text("y", "Vertical axis")}
    <button value="svg" class="btn btn-primary">Save as SVG</button>
    <button value="png" class="btn btn-primary">Save as PNG, ${DPI} dpi</button>
    <button value="" formnovalidate class="btn btn-quiet">Close</button>
  </form><div><img alt="Preview of the figure"></div>`;
  document.body.append(dialog);
  const form = dialog.querySelector("form");
  let plot, fileName, pause;

  const asText = (typed) =>
    typed.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("$", "&#36;");
  const asTyped = (markup = "") =>
    new DOMParser().parseFromString(markup.replaceAll("<br>", " "), "text/html").body.textContent;
  const axesOf = (layout, letter) =>
    Object.keys(layout).filter((key) => key.startsWith(`${letter}axis`)).sort();
  const firstTitle = (layout, letter) =>
    axesOf(layout, letter).map((key) => layout[key].title?.text).find(Boolean);

  // The whole figure is drawn at the size that makes its text come out as asked, and then scaled.
  function figure() {
    const typed = Object.fromEntries(new FormData(form));
    const layout = structuredClone(plot.layout);
    const pixelsPerMm = (layout.font.size / typed.points) * (72 / 25.4);
    const [width, height] = [typed.width, typed.height].map((mm) => Math.round(mm * pixelsPerMm));
    for (const letter of "xy") {
      const old = firstTitle(layout, letter);
      if (typed[letter] === asTyped(old)) continue;
      const keys = axesOf(layout, letter);
      for (const key of old ? keys.filter((key) => layout[key].title?.text === old) : keys.slice(0, 1)) {
        layout[key].title = { ...layout[key].title, text: asText(typed[letter]) };
      }
    }
    if (typed.heading) {
      const room = 2.4 * layout.font.size;
      const font = { size: 1.2 * layout.font.size, weight: 600 };
      layout.title = { text: asText(typed.heading), font, x: 0.01, y: 1 - 8 / height, yanchor: "top" };
      layout.margin.t += room;
      layout.legend = { ...layout.legend, y: 1 - room / height };
    }
    layout.selections = [];
    const data = plot.data.map((trace) => ({ ...trace, selectedpoints: undefined }));
    return { content: { data, layout: { ...layout, width, height } }, width, height, typed };
  }

  async function asSvg() {
    const { content, width, height, typed } = figure();
    const options = { format: "svg", width, height, imageDataOnly: true };
    const sized = `$1width="${Number(typed.width)}mm" height="${Number(typed.height)}mm"`;
    const svg = await window.Plotly.toImage(content, options);
    return svg.replace(/^(<svg[^>]*? )width="\d+" height="\d+"/, sized);
  }

  async function asPng() {
    const { content, width, height, typed } = figure();
    const scale = (Math.round((typed.width / 25.4) * DPI) + 0.01) / width;
    const png = window.mvpaFiles.bytesOf(
      await window.Plotly.toImage(content, { format: "png", width, height, scale }),
    );
    // The resolution goes in a pHYs chunk after the header: 11,811 pixels a metre, and its checksum.
    const chunk = "000000097048597300002e2300002e230178a53f76".match(/../g).map((hex) => parseInt(hex, 16));
    return new Blob([png.slice(0, 33), Uint8Array.from(chunk), png.slice(33)]);
  }

  async function preview() {
    if (!form.checkValidity()) return;
    dialog.querySelector("img").src = `data:image/svg+xml,${encodeURIComponent(await asSvg())}`;
  }

  form.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(preview, 250);
  });
  form.addEventListener("submit", async (event) => {
    const format = event.submitter.value;
    if (!format) return;
    event.preventDefault();
    const blob = format === "svg" ? new Blob([await asSvg()]) : await asPng();
    window.mvpaFiles.save(blob, `${fileName}.${format}`);
  });

  document.addEventListener("click", ({ target }) => {
    const card = target.closest("[data-image=publication]")?.closest(".result-card");
    if (!card?.querySelector(".js-plotly-plot")) return;
    [plot, fileName] = [card.querySelector(".js-plotly-plot"), card.id.replace("panel-", "")];
    const { width, height, points, heading, x, y } = form.elements;
    width.value ||= 170;
    points.value ||= 8;
    const mmPerPixel = ((points.value / plot.layout.font.size) * 25.4) / 72;
    height.value = Math.min(600, Math.max(30, Math.round(plot.clientHeight * mmPerPixel)));
    heading.value = "";
    [x.value, y.value] = [..."xy"].map((letter) => asTyped(firstTitle(plot.layout, letter)));
    dialog.querySelector("img").removeAttribute("src");
    dialog.showModal();
    preview();
  });
})();
