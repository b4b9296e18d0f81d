// Searching and selecting in the variable picker.
window.dash_clientside = window.dash_clientside || {};

window.dash_clientside.picker = {
  async search(text, gridId) {
    (await window.dash_ag_grid.getApiAsync(gridId)).setGridOption("quickFilterText", text ?? "");
  },
  count(rows) {
    return `${((rows?.ids ?? rows)?.length ?? 0).toLocaleString("en")} selected`;
  },
};

document.addEventListener("click", async ({ target }) => {
  const choice = target.closest("[data-pick]")?.dataset;
  if (!choice) return;
  const ids = target.closest("[data-grid]").dataset;
  const grid = await window.dash_ag_grid.getApiAsync(ids.grid);
  if (choice.pick === "matching") return grid.selectAll("filtered");
  grid.deselectAll("all");
  if (choice.pick === "group") {
    const all = [];
    grid.forEachNode((node) => all.push(node));
    const nodes = choice.rows.split(" ").map((row) => all[row]);
    grid.setNodesSelected({ nodes, newValue: true });
    grid.ensureNodeVisible(nodes[0], "top");
    window.dash_clientside.set_props(ids.name, { value: choice.name });
  }
});
