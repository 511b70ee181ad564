// The choice of model, among the aliases that the server exposes.

import { RUNS_HERE } from "./constants.js";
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
  return {
    element,
    notice: notice.element,
    load,
    chosen: () => control.value || null,
    choose(name) {
      control.value = name;
      describe();
    },
    /** The other models that keep the text on this server. The rules are a baseline, and no second opinion. */
    others: () =>
      models
        .filter(
          ({ name, description }) => description === RUNS_HERE && ![control.value, "rules"].includes(name),
        )
        .map(({ name }) => name),
  };
}
