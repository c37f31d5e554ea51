// This runs before a page's own scripts. The page's time passes only when we say so, and its
// chance is seeded, so that one page gives one picture and a judgement of it can be reused.
(() => {
  const FRAME = 50, START = Date.UTC(2026, 5, 15, 10, 10);
  const nextFrame = requestAnimationFrame.bind(window), RealDate = Date, timers = new Map();
  let now = 0, lastId = 0, seed = 1;

  const schedule = (action, delay, repeats) => {
    const wait = Math.max(Number(delay) || 0, 4);
    timers.set(++lastId, {action, wait, repeats, due: now + wait});
    return lastId;
  };
  const bound = (code, rest) => () => typeof code === "function" ? code(...rest) : (0, eval)(code);
  window.setTimeout = (code, delay, ...rest) => schedule(bound(code, rest), delay, false);
  window.setInterval = (code, delay, ...rest) => schedule(bound(code, rest), delay, true);
  window.requestAnimationFrame = (code) => schedule(() => code(now), FRAME, false);
  window.clearTimeout = window.clearInterval = window.cancelAnimationFrame = (id) => timers.delete(id);
  performance.now = () => now;
  Math.random = () => (seed = seed * 48271 % 2147483647 + 11) % 1000003 / 1000003;
  RealDate.now = () => START + now;
  window.Date = new Proxy(RealDate, {
    construct: (date, given, kind) => Reflect.construct(date, given.length ? given : [date.now()], kind),
    apply: (date) => new date(date.now()).toString(),
  });

  const pass = async (milliseconds) => {
    const end = now + milliseconds;
    for (;;) {
      let first;
      for (const each of timers) if (!first || each[1].due < first[1].due) first = each;
      if (!first || first[1].due > end) break;
      const [id, timer] = first;
      now = timer.due;
      timer.due += timer.wait;
      if (!timer.repeats) timers.delete(id);
      try { timer.action(); } catch (error) { reportError(error); }
      // What waited on the timer with a promise goes on before the next one is due.
      for (let turn = 0; turn < 5; turn++) await null;
    }
    now = end;
  };

  const endAnimations = () => {
    for (const each of document.getAnimations()) {
      // One that never ends, or that follows the scrolling, gives way to the element's own style.
      const ends = Number.isFinite(each.effect?.getComputedTiming().endTime) && each.playbackRate;
      if (ends) each.finish(); else each.cancel();
    }
    for (const each of document.querySelectorAll("svg")) {
      each.pauseAnimations();
      each.setCurrentTime(5);
    }
  };

  const lookAt = async (top, milliseconds) => {
    scrollTo({top, behavior: "instant"});
    for (let frame = 0; frame < 2; frame++) await new Promise(nextFrame);
    await pass(milliseconds);
    endAnimations();
  };

  // Much of a page appears only once it has been scrolled to.
  const visit = async (mostPixels) => {
    if (document.readyState !== "complete") {
      await new Promise((loaded) => addEventListener("load", loaded));
    }
    await document.fonts.ready;
    await lookAt(0, 3000);
    const height = () => Math.min(document.documentElement.scrollHeight, mostPixels);
    for (let top = 0; top + innerHeight < height();) await lookAt(top += innerHeight * 0.75, 500);
    await lookAt(0, 2000);
    // A blinking caret would make two pictures differ.
    document.activeElement?.style?.setProperty("caret-color", "transparent");
    const scrolls = (each) => each.scrollHeight > 1.2 * each.clientHeight
      && each.clientHeight > innerHeight / 2 && /auto|scroll/.test(getComputedStyle(each).overflowY);
    return [...document.querySelectorAll("body *")].some(scrolls);
  };
  Object.defineProperty(window, "skillevalVisit", {value: visit});
})();
