document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action], [data-save]");
  if (button?.dataset.action) {
    Shiny.setInputValue(`action_${button.dataset.action}`, JSON.parse(button.dataset.value), { priority: "event" });
  } else if (button) {
    const drawing = new XMLSerializer().serializeToString(button.parentElement.querySelector("svg"));
    const href = URL.createObjectURL(new Blob([drawing], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: button.dataset.save }).click();
    URL.revokeObjectURL(href);
  }
});

// Shiny's sliders are named by a label that points at a hidden field, so the handle gets the name too.
$(document).on("shiny:sessioninitialized", () => {
  for (const line of document.querySelectorAll(".irs-line")) {
    line.ariaLabel = line.closest(".shiny-input-container").querySelector("label").textContent;
  }
});
