// Functions that grids name in their column definitions.
(() => {
  const size = (text) => Number(text.replaceAll(",", "").replace("−", "-").replace("∞", "Infinity"));
  window.dashAgGridFunctions = {
    // Cells hold formatted text. Gaps go last, whichever way the column is sorted.
    compareNumbers: (first, second, _a, _b, descending) =>
      first && second ? size(first) - size(second) || 0 : (!first - !second) * (descending ? -1 : 1),
  };
})();
