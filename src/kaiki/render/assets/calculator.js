// The prediction form of a report. Its data is described in kaiki/document/calculator.py.
(() => {
  "use strict";
  if (customElements.get("kaiki-calculator")) return;

  const MILLISECONDS_A_DAY = 86_400_000;
  const OPERATIONS = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
    "^": Math.pow,
    neg: (a) => -a,
    log: Math.log,
    log2: Math.log2,
    log10: Math.log10,
    sqrt: Math.sqrt,
    exp: Math.exp,
    abs: Math.abs,
  };
  const MEANS = { identity: (x) => x, logit: (x) => 1 / (1 + Math.exp(-x)), log: Math.exp };

  function evaluate(expression, values) {
    if (!Array.isArray(expression)) return expression;
    const [operation, ...operands] = expression;
    if (operation === "input") return values.get(operands[0]);
    const [a, b] = operands.map((operand) => evaluate(operand, values));
    return operation === "is" ? Number(a === b) : OPERATIONS[operation](a, b);
  }

  const sum = (terms) => terms.reduce((total, term) => total + term, 0);
  const size = (terms) => sum(terms.map(Math.abs));

  function isOrthogonal(row, direction, columns) {
    const terms = row.map((value, i) => value * direction[i]);
    // Subtracting a shift leaves rounding in proportion to the shift, however small the result.
    const shifts = columns.map(({ shift }, i) => shift * direction[i]);
    return Math.abs(sum(terms)) <= 1e-7 * size(terms) + 1e-13 * size(shifts);
  }

  // Gives {estimate, confidence, prediction}, each a list of figures, or {note}.
  function predict(model, values) {
    if ([...values.values()].some(Number.isNaN)) return { note: "blank" };
    const row = model.columns.map(
      ({ factors, shift }) => factors.reduce((x, f) => x * evaluate(f, values), 1) - shift,
    );
    const terms = row.map((value, i) => value * model.columns[i].coefficient);
    const eta = sum(terms) + evaluate(model.offset, values);
    if (!Number.isFinite(eta)) return { note: "undefined" };
    if (model.known_levels.some(([x, levels]) => !levels.includes(evaluate(x, values)))) {
      return { note: "unseen" };
    }
    const obeys = (direction) => isOrthogonal(row, direction, model.columns);
    if (!model.null_directions.every(obeys)) return { note: "not_estimable" };
    const mean = MEANS[model.link];
    const result = { estimate: [mean(eta)] };
    if (!model.relations.every(obeys)) result.note = "aliased";
    if (model.root === null) return result;
    const variance = sum(
      model.root[0].map((_, j) => sum(row.map((value, i) => value * model.root[i][j])) ** 2),
    );
    const move = (direction) => sum(row.map((value, i) => value * direction[i]));
    if (sum(model.confined.map((each) => move(each) ** 2)) > 1e-12 * variance) {
      return { ...result, note: "one_cluster" };
    }
    const limits = (v) => [-1, 1].map((s) => mean(eta + s * model.critical_value * Math.sqrt(v)));
    result.confidence = limits(variance);
    result.prediction = limits(variance + model.residual_variance);
    return result;
  }

  // Four significant digits, as in the tables.
  function format(value) {
    const magnitude = Math.abs(value);
    if (magnitude === 0) return "0";
    if (magnitude < 1e-4 || magnitude >= 1e10) return value.toExponential(3);
    return magnitude >= 1000 ? value.toFixed(0) : value.toPrecision(4);
  }

  class Calculator extends HTMLElement {
    connectedCallback() {
      this.model = JSON.parse(this.dataset.model);
      this.oninput = this.update;
      // A browser restores what was typed when the reader comes back, without an input event.
      addEventListener("pageshow", () => this.update());
      this.update();
    }

    update() {
      const values = new Map();
      this.querySelectorAll("input, select").forEach((control, i) => {
        const { name, levels, low, high, is_date } = this.model.inputs[i];
        const typed = control.valueAsNumber / (is_date ? MILLISECONDS_A_DAY : 1);
        const value = levels ? levels[control.selectedIndex] : typed;
        control.classList.toggle("outside", value < (low ?? NaN) || value > (high ?? NaN));
        values.set(name, value);
      });
      const result = predict(this.model, values);
      for (const output of this.querySelectorAll("output")) {
        const figures = result[output.name] ?? [];
        const text = figures.map(format).join(", ");
        output.textContent = figures.length === 2 ? `[${text}]` : text || "—";
        output.dataset.value = JSON.stringify(figures);
      }
      const note = result.note ?? (this.querySelector(".outside") && "outside");
      for (const line of this.querySelectorAll("[data-note]")) {
        line.hidden = line.dataset.note !== note;
      }
    }
  }

  customElements.define("kaiki-calculator", Calculator);
})();
