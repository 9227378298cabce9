// Looks at a page as a reader would, shadow roots and all.
() => {
  const SMALLEST_TEXT = 10; // pixels
  const CONTROLS = "a[href], summary, button, select, textarea, input, [role=slider], [tabindex='0']:has(> input[type=file])";

  function* everything(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* everything(element.shadowRoot);
    }
  }

  function* ancestry(element) {
    for (let at = element; at; at = at.parentElement ?? at.getRootNode().host) yield at;
  }

  const isWithin = (element, selector) => [...ancestry(element)].some((one) => one.matches(selector));
  const describe = (element) => `${element.localName} "${(element.textContent || element.ariaLabel || "").slice(0, 50)}"`;

  // A table of data scrolls in a frame of its own, and has its own keys. The rest here is for screen readers only.
  const shown = [...everything(document.body)].filter(
    (element) => element.checkVisibility({opacityProperty: true, visibilityProperty: true})
      && !isWithin(element, "marimo-table, .katex-mathml, .sr-only, option"),
  );

  function boxesOfText(element) {
    const texts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    return texts.map((text) => {
      const range = new Range();
      range.selectNodeContents(text);
      return range.getBoundingClientRect();
    });
  }

  function isCutOff(element) {
    const boxes = element.matches(`${CONTROLS}, canvas, i`) ? [element.getBoundingClientRect()] : boxesOfText(element);
    if (!boxes.length) return false;
    const clipping = [...ancestry(element)].slice(1).filter((one) => getComputedStyle(one).overflowX !== "visible");
    const frames = [{left: 0, right: innerWidth}, ...clipping.map((one) => one.getBoundingClientRect())];
    return boxes.some((box) => box.width > 1 && frames.some(({left, right}) => box.left < left - 2 || box.right > right + 2));
  }

  function isTiny(element) {
    const scale = element.ownerSVGElement.getBoundingClientRect().width / element.ownerSVGElement.viewBox.baseVal.width;
    return element.textContent && parseFloat(element.getAttribute("font-size")) * scale < SMALLEST_TEXT;
  }

  const scrollsSideways = (element) => element.scrollWidth > element.clientWidth + 2
    && (element === document.documentElement || ["auto", "scroll"].includes(getComputedStyle(element).overflowX));

  // One radio button of a group takes the focus for all. A number's arrows, and the input behind a drop area, take none.
  const takesNoFocus = ":disabled, [role=radio], [type=file], [slot=increment], [slot=decrement]";
  const unreached = new Set(shown.filter((one) => one.matches(CONTROLS) && !one.matches(takesNoFocus)));
  const controls = unreached.size;
  document.addEventListener("keyup", (event) => unreached.delete(event.composedPath()[0]), true);
  window.unreachedControls = () => [...unreached].map(describe);

  const chartText = shown.filter((element) => element.localName === "text");
  return {
    controls,
    hasCharts: chartText.length > 0,
    faults: [
      ...shown.filter(isCutOff).map((element) => `cut off: ${describe(element)}`),
      ...chartText.filter(isTiny).map((element) => `too small: ${describe(element)}`),
      ...[document.documentElement, ...shown].filter(scrollsSideways).map((one) => `scrolls: ${describe(one)}`),
    ],
  };
}
