// Downloading a report. For Word, this browser draws the figures and the server lays them out.
(() => {
  async function answer(address, options) {
    const response = await fetch(address, options);
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  async function withPictures(figures, button) {
    const body = new FormData();
    const entries = Object.entries(figures);
    for (const [done, [key, figure]] of entries.entries()) {
      button.dataset.doing = `${done + 1}/${entries.length}`;
      const { width, height } = figure.layout;
      const image = await window.Plotly.toImage(figure, { format: "png", width, height, scale: 3 });
      body.append(key, new Blob([window.mvpaFiles.bytesOf(image)]));
    }
    return { method: "POST", body };
  }

  document.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-report]");
    if (!button || button.dataset.doing) return;
    const kind = button.dataset.report;
    const personal = document.getElementById("report-personal").checked ? "yes" : "no";
    const address = (what) => `${button.parentElement.dataset.url}${what}?personal=${personal}`;
    button.dataset.doing = "…";
    try {
      const figures = kind === "docx" && (await (await answer(address("figures"))).json());
      const response = await answer(address(kind), figures ? await withPictures(figures, button) : {});
      const name = response.headers.get("Content-Disposition").split("''")[1];
      window.mvpaFiles.save(await response.blob(), decodeURIComponent(name));
    } catch ({ message }) {
      const toast = { header: "No report was made", children: message, is_open: true, duration: null };
      window.dash_clientside.set_props("toast", toast);
    } finally {
      delete button.dataset.doing;
    }
  });
})();
