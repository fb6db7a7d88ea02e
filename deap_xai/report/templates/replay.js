// Fills the page's slots from one row of the data. All that they show was computed in Python.
(() => {
  const byId = (id) => document.getElementById(id);
  const { names, texts, rows, mapped, opening } = JSON.parse(byId("replay-data").textContent);
  const [scrub, play] = [byId("scrub"), byId("play")];
  const all = (selector) => [...byId("replay").querySelectorAll(selector)];
  const fillers = {
    text: (element, value) => (element.textContent = value),
    css: (element, value) => (element.style.cssText = value),
    state: (element, value) => (element.dataset.is = value),
    src: (element, value) => value && (element.src = value),
  };
  const columns = new Map(names.map((name, column) => [name, column]));
  const slots = Object.entries(fillers).flatMap(([kind, fill]) =>
    all(`[data-${kind}]`).map((element) => [element, fill, columns.get(element.dataset[kind])]),
  );
  const moments = all("[data-go]");
  const last = rows.length - 1;
  let at = null;
  let timer = null;

  function show(index) {
    const before = rows[at];
    at = scrub.value = Math.max(0, Math.min(last, index));
    for (const [element, fill, column] of slots) {
      if (before?.[column] !== rows[at][column]) fill(element, texts[rows[at][column]]);
    }
    for (const button of moments) button.classList.toggle("here", +button.dataset.go === at);
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }

  function go(index) {
    pause();
    show(index);
  }

  function toggle() {
    if (timer) return pause();
    if (at === last) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => (at < last ? show(at + 1) : pause()), all(".board").length ? 350 : 90);
  }

  function nearestMap() {
    return mapped.sort((a, b) => Math.abs(a - at) - Math.abs(b - at))[0];
  }

  // A graph shrinks to fit while its labels stay legible; past that it scrolls.
  function fit() {
    for (const graph of all(".graph")) {
      const frame = graph.parentElement;
      graph.style.zoom = Math.max(0.8, Math.min(1.2, (frame.clientWidth - 2) / graph.dataset.width));
    }
  }

  play.onclick = toggle;
  scrub.oninput = () => go(+scrub.value);
  byId("back").onclick = () => go(at - 1);
  byId("forward").onclick = () => go(at + 1);
  for (const button of moments) button.onclick = () => go(+button.dataset.go);
  for (const button of all(".to-map")) button.onclick = () => go(nearestMap());
  addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const stride = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (stride) go(at + stride * (event.shiftKey ? 10 : 1));
    else if (event.key === " " && !event.target.matches("button, summary")) toggle();
    else return;
    event.preventDefault();
  });
  addEventListener("resize", fit);
  fit();
  show(opening);
})();
