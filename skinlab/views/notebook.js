// What marimo's controls lack, on every page of the lab. They live in shadow roots, hence `composedPath`.

function cancel(event) {
  event.preventDefault();
  event.stopPropagation();
}

function isOnButton(event) {
  return event.composedPath().some((node) => node.localName === "marimo-button");
}

// A button acts once. The second half of a double click would land on whatever the first half brought up.
let lastClickWasOnButton = false;

document.addEventListener("click", (event) => {
  if (event.detail > 1 && lastClickWasOnButton) return cancel(event);
  lastClickWasOnButton = isOnButton(event);
}, true);

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && isOnButton(event)) cancel(event);
}, true);

// An arrow, or an answer's first letter, chooses a radio button. Tab stops at the chosen one.
const STEPS = {ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1};

function chosenBy(key, radio) {
  const radios = [...radio.getRootNode().querySelectorAll("[role=radio]")];
  const at = radios.indexOf(radio);
  if (key in STEPS) return radios.at((at + STEPS[key]) % radios.length);
  const start = radio.ariaChecked === "true" ? at + 1 : 0;
  const inTurn = [...radios.slice(start), ...radios.slice(0, start)];
  return inTurn.find((other) => other.value[0].toLowerCase() === key.toLowerCase());
}

document.addEventListener("keydown", (event) => {
  const control = event.composedPath()[0];
  if (control.role !== "radio" || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const radio = chosenBy(event.key, control);
  if (!radio) return;
  radio.focus();
  radio.click();
  cancel(event);
}, true);

document.addEventListener("keyup", (event) => {
  const control = event.composedPath()[0];
  if (event.key !== "Tab" || control.role !== "radio") return;
  const group = control.getRootNode();
  (group.querySelector("[aria-checked=true]") ?? group.querySelector("[role=radio]")).focus();
});

// A cell that runs again makes its controls anew, and the keyboard loses its place. It goes to the control's successor.
const LOOK_EVERY_MS = 50;
let place = null;

function namesakes({cell, kind, label}) {
  const hosts = document.getElementById(cell)?.querySelectorAll(kind) ?? [];
  return [...hosts].filter((host) => host.dataset.label === label);
}

function notePlace(event) {
  const control = event.composedPath()[0];
  const host = event.target;
  if (host === document.body) return;
  const cell = host.closest("[id^=output-]")?.id;
  place = cell && host.shadowRoot ? {control, cell, kind: host.localName, label: host.dataset.label} : null;
  if (!place) return;
  place.hostNumber = namesakes(place).indexOf(host);
  place.controlNumber = [...host.shadowRoot.querySelectorAll(control.localName)].indexOf(control);
}

document.addEventListener("keydown", notePlace, true);
document.addEventListener("keyup", notePlace, true); // after Tab, this is at the next control
document.addEventListener("pointerdown", () => (place = null), true);

setInterval(() => {
  if (!place || place.control.isConnected || document.activeElement !== document.body) return;
  const host = namesakes(place)[place.hostNumber];
  const successor = host?.shadowRoot?.querySelectorAll(place.control.localName)[place.controlNumber];
  if (!successor) return;
  successor.focus();
  place.control = successor;
}, LOOK_EVERY_MS);
