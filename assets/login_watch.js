// Draws this tab afresh when its login ends or its role changes, in whichever tab that was done.
(() => {
  const drawnFor = "STANDING";
  const check = async () => {
    if (document.hidden) return;
    const answer = await fetch("/login/standing").catch(() => null);
    const now = answer?.ok ? await answer.text().catch(() => drawnFor) : drawnFor;
    if (now === drawnFor) return;
    clearInterval(window.laffLoginWatch);
    location.reload();
  };
  clearInterval(window.laffLoginWatch);
  window.laffLoginWatch = setInterval(check, 3000);
  document.onvisibilitychange = check;
})();
