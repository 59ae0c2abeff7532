document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action], [data-save]");
  if (button?.dataset.action) {
    document.body.dataset.pressed = "yes";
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

// The server says which files are in use. A box that kept its file's name would go on showing one that is not.
$(document).on("shiny:inputchanged", (event) => {
  if (event.inputType !== "shiny.fileupload") return;
  const box = event.el.closest(".shiny-input-container");
  box.querySelector("input[type=text]").value = "";
  setTimeout(() => (box.querySelector(".progress").style.visibility = "hidden"));
});

// A button that is pressed may vanish with its page or its verdict, so the keyboard moves to the page.
$(document).on("shown.bs.tab shiny:idle", () => {
  const page = document.querySelector(".tab-pane.active");
  if (document.activeElement !== document.body || !document.body.dataset.pressed) return;
  page.tabIndex = -1;
  page.focus({ preventScroll: true });
});
$(document).on("shown.bs.tab", () => document.querySelector(".navbar-collapse.show")?.classList.remove("show"));

addEventListener("beforeunload", (event) => document.querySelector("[data-changed]") && event.preventDefault());
