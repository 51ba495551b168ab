// Whatever has the class `spot` tells its label under the pointer, at a tap, and in the keyboard's focus.

import { around } from "./dom.js";
import { hideTip, showTip } from "./tooltip.js";

for (const type of ["pointerover", "click", "focusin"]) {
  addEventListener(type, (event) => {
    const spot = around(event, ".spot");
    if (!spot) return;
    const { x, y, width, height } = spot.getBoundingClientRect();
    showTip({ x: x + width / 2, y: y + height / 2 }, spot.getAttribute("aria-label"));
  });
}
addEventListener("pointerout", (event) => event.pointerType !== "touch" && around(event, ".spot") && hideTip());
addEventListener("focusout", (event) => around(event, ".spot") && hideTip());
