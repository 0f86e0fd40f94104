// Comforts only: every page works without this.

const REFRESH_MILLISECONDS = 1000;

// While <main> holds something marked data-refresh, it is replaced by a fresh copy.
async function refresh() {
  if (!document.querySelector("main [data-refresh]")) return;
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
  const answer = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (answer?.redirected) return location.reload();
  if (answer?.ok) {
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
    const shown = document.querySelector("main");
    const isInUse = shown.querySelector(":popover-open, :is(input, select):focus");
    if (!isInUse && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
  }
  refresh();
}

refresh();

document.addEventListener("change", ({ target }) => {
  if (target.matches("form.filters select")) target.form.requestSubmit();
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("input[readonly]")) target.select();
});

document.querySelector("[aria-invalid]")?.focus();
