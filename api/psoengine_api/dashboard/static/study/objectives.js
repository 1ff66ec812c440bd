// What a study optimises.
import { select } from "../widgets.js";

/** `{name, label, direction}` for each objective. A model's score is labelled with its scorer. */
export function objectivesOf({ definition, direction, details }) {
  return Object.entries(definition.directions ?? { value: direction }).map(([name, way]) => ({
    name,
    direction: way,
    label: (["value", "score"].includes(name) && details.scoring) || name,
  }));
}

export const betterWay = ({ direction }) =>
  direction === "maximize" ? "higher is better" : "lower is better";

/** A menu of the objectives, if there are several. */
export function objectiveMenu(objectives, onchange, label = "Objective", chosen = 0) {
  const options = objectives.map((objective, index) => [String(index), objective.label]);
  return (
    objectives.length > 1 && select(label, options, String(chosen), (index) => onchange(objectives[index]))
  );
}
