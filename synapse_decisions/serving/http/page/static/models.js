// The choice of model, among the aliases that the server exposes.

import { fill } from "./dom.js";
import { field, options, select } from "./forms.js";
import { Slot } from "./slot.js";

/** `notice` shows why the list cannot be had, such as a missing key. Until it is had, the server chooses. */
export function modelPicker() {
  const control = select([]);
  const element = field("Model", control, " ");
  const notice = new Slot();
  let models = [];

  function describe() {
    fill(element.lastChild, models.find(({ name }) => name === control.value)?.description);
  }

  function offer(reply) {
    models = reply.models.filter(({ name }, index) => !index || name !== "jev-latest");
    fill(control, options(models.map(({ name }) => [name, name])));
    describe();
  }

  const load = () => models.length || notice.load((call) => call("v1/models"), offer);
  control.addEventListener("change", describe);
  return { element, notice: notice.element, load, chosen: () => control.value || null };
}
