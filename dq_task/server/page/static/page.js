// Comforts only: every page works without this.

const REFRESH_MILLISECONDS = 1000;

async function mainOf(answer) {
  return new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
}

// While <main> holds something marked data-refresh, it is replaced by a fresh copy.
async function refresh() {
  if (!document.querySelector("main [data-refresh]")) return;
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
  const answer = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (answer?.redirected) return location.reload();
  if (answer?.ok) {
    const fresh = await mainOf(answer);
    const shown = document.querySelector("main");
    const isInUse = shown.querySelector(":popover-open, :is(input, select):focus");
    if (!isInUse && !fresh.isEqualNode(shown)) shown.replaceWith(fresh);
  }
  refresh();
}

refresh();

// What is marked data-when="type=a b" shows, and is posted, only while the field `type` is a or b.
function showWhatApplies() {
  for (const part of document.querySelectorAll("fieldset[data-when]")) {
    const [, name, values] = part.dataset.when.match(/(.*)=(.*)/);
    part.hidden = part.disabled = !values.split(" ").includes(part.form.elements[name].value);
  }
}

showWhatApplies();

document.addEventListener("change", ({ target }) => {
  if (target.matches("form.filters select")) target.form.requestSubmit();
  showWhatApplies();
});

// A button marked data-in-place brings only the answer's messages, so that a typed password stays in its field.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!button?.matches("[data-in-place]")) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, button));
  const place = document.getElementById(button.dataset.inPlace);
  place.replaceChildren();
  button.disabled = true;
  try {
    const answer = await fetch(form.action, { method: "POST", body });
    if (answer.redirected) return location.assign(answer.url);
    place.replaceChildren(...(await mainOf(answer)).querySelectorAll(".notice, .complaint, .empty .lines"));
  } catch (error) {
    place.textContent = error.message;
  } finally {
    button.disabled = false;
  }
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("input[readonly]")) target.select();
});

document.querySelector("[aria-invalid]")?.focus();
