"use strict";
// The terms are those of explaining/equation.py, and the refusals those of predictor/guard.py.
const model = JSON.parse(document.getElementById("model").textContent);
const form = document.querySelector("form");
const result = document.getElementById("result");
const fields = model.inputs.map((_, index) => document.getElementById(`input-${index}`));
const MOST_DRIVERS = 6;
const isValue = model.link === "value";
const noun = isValue ? "prediction" : "risk";

// One field as {value, text}, with a note or a refusal. A gap has the value null.
function read(input, field) {
  const text = field.value.trim();
  if (input.choices) {
    if (field.selectedIndex === 0) return gap(input);
    const [name, value] = input.choices[field.selectedIndex - 1];
    const isNew = input.isCategory && value < 0;
    return { value, text: name, note: isNew && `The model never saw this ${input.name}.` };
  }
  if (model.gapWords.includes(text.toLowerCase())) return gap(input);
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { refusal: `${input.name} ${text} can be read in two ways. Type it with no comma.` };
  }
  const plain = text.replace(",", ".").replace("\u2212", "-");
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain)) {
    return { refusal: `${input.name} must be a number.` };
  }
  const value = Number(plain);
  if (input.gapCodes.includes(value)) return gap(input);
  const converted = value * input.conversion[0] + input.conversion[1];
  if (converted < input.accepted[0] || converted > input.accepted[1]) {
    return { refusal: `${input.name} ${text} is far outside the usual ${input.usual}.` };
  }
  const [low, high] = input.seen;
  const rounding = 1e-7 * Math.max(Math.abs(low), Math.abs(high));
  const isOutside = converted < low - rounding || converted > high + rounding;
  return { value, text, note: isOutside && `${input.name} is outside the usual ${input.usual}.` };
}

function gap(input) {
  return { value: null, text: "unknown", refusal: !model.takesGaps && `${input.name} is needed.` };
}

function termValue(kind, at, value, typical) {
  if (kind === "gap") return Number(value === null);
  const x = value ?? typical;
  if (kind === "level") return Number(x === at);
  if (kind === "line") return x;
  return Math.max(x - at, 0) ** (kind === "above" ? 1 : 2);
}

// What one input adds to each logit.
function effect(input, value) {
  return model.intercept.map((_, column) =>
    sum(input.terms.map(([kind, at, by]) => by[column] * termValue(kind, at, value, input.typical))),
  );
}

function predict(values) {
  const effects = model.inputs.map((input, index) => effect(input, values[index]));
  const logits = model.intercept.map((start, column) => start + sum(effects.map((e) => e[column])));
  const [slopes, shifts] = model.decision;
  const scores = logits.map((logit, column) => logit * slopes[column] + shifts[column]);
  const isBinary = logits.length === 1;
  const every = isBinary ? [0, logits[0]] : logits;
  const odds = every.map((logit) => Math.exp(logit - Math.max(...every)));
  const hazard = Math.exp(logits[0]);
  const chances =
    model.link === "hazard" ? [Math.exp(-hazard), -Math.expm1(-hazard)] : odds.map((each) => each / sum(odds));
  const chosen = isBinary ? Number(scores[0] >= 0) : largest(scores);
  const rival = largest(chances.map((each, index) => (index === chosen ? -1 : each)));
  const pushes = model.inputs.map((input, index) => {
    const typical = effect(input, input.typical);
    const moves = effects[index].map((each, column) => each - typical[column]);
    return isBinary ? moves[0] : moves[chosen] - moves[rival];
  });
  return { logits, chances, chosen, pushes, pair: isBinary ? [1, 0] : [chosen, rival] };
}

function show() {
  const cells = model.inputs.map((input, index) => read(input, fields[index]));
  const missing = model.inputs.filter((_, index) => cells[index].value === null);
  result.replaceChildren();
  fields.forEach((field, index) => field.setAttribute("aria-invalid", cells[index].value === undefined));
  if (missing.length === cells.length) return add(result, "p", `No ${noun} yet: no value is entered.`);
  const refusals = cells.filter((cell) => cell.refusal);
  if (refusals.length) {
    add(result, "p", `No ${noun} can be given.`);
    return refusals.forEach((cell) => add(result, "p", cell.refusal, "check severe"));
  }
  const answer = predict(cells.map((cell) => cell.value));
  if (missing.length) {
    const names = missing.map((input) => input.name).join(", ");
    add(result, "p", `Unknown, so filled in as in training: ${names}.`, "check");
  }
  cells.filter((cell) => cell.note).forEach((cell) => add(result, "p", cell.note, "check"));
  (isValue ? showValue : showRisks)(answer);
  showDrivers(answer, cells);
}

function showValue({ logits }) {
  const sums = [0, model.to_low, model.to_high].map((reach) => Math.min(logits[0], model.highest_sum ?? Infinity) + reach);
  const [value, low, high] = model.isLog ? sums.map(Math.exp) : sums;
  // Two figures of the interval's width, whatever the unit.
  const decimals = Math.min(Math.max(1 - Math.floor(Math.log10(high - low || 1)), 0), 12);
  const shown = add(add(result, "p", `Predicted “${model.target}”: `, "risk"), "b", value.toFixed(decimals));
  Object.assign(shown.dataset, { value, low, high });
  add(result, "p", `95% prediction interval: ${low.toFixed(decimals)} to ${high.toFixed(decimals)}`);
}

function showRisks({ chances, chosen }) {
  chances.forEach((chance, index) => {
    if (chances.length === 2 && index === 0) return;
    const line = add(result, "p", `Risk of “${model.classes[index]}”: `, "risk");
    const text = chance < 0.0005 ? "under 0.1" : chance > 0.9995 ? "over 99.9" : (100 * chance).toFixed(1);
    add(line, "b", `${text}%`).dataset.probability = chance;
  });
  add(add(result, "p", "The model predicts: "), "b", model.classes[chosen]).id = "decision";
}

function showDrivers({ pushes, pair }, cells) {
  const isAdded = isValue && !model.isLog;
  const least = isAdded ? (model.to_high - model.to_low) / 1000 : 0.005;
  const order = [...pushes.keys()].filter((index) => Math.abs(pushes[index]) >= least);
  order.sort((a, b) => Math.abs(pushes[b]) - Math.abs(pushes[a]));
  if (!order.length) return;
  add(result, "h3", "What drove it");
  const [first, second] = pair.map((index) => model.classes[index]);
  const moved = { logit: `odds of “${first}” against “${second}”`, hazard: "hazard", value: "prediction" };
  add(result, "p", `The ${moved[model.link]}, beside a patient with a typical value.`, "note");
  const table = add(result, "table");
  for (const index of order.slice(0, MOST_DRIVERS)) {
    const row = add(table, "tr");
    const size = Math.abs(pushes[index]);
    const by = isAdded ? Number(size.toPrecision(2)) : `${Number(Math.exp(size).toPrecision(3))} ×`;
    add(row, "td", `${model.inputs[index].name}: ${cells[index].text}`);
    add(row, "td", pushes[index] > 0 ? `▲ ${by} higher` : `▼ ${by} lower`, "num");
  }
}

// Text goes in as text, so that no name can act on the page.
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function sum(numbers) {
  return numbers.reduce((total, each) => total + each, 0);
}

function largest(numbers) {
  return numbers.indexOf(Math.max(...numbers));
}

form.addEventListener("input", show);
form.addEventListener("reset", () => setTimeout(show));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  show();
  result.scrollIntoView({ block: "nearest" });
});
window.addEventListener("pageshow", show);
