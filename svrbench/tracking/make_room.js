// Gives the runs and the charts the room that MLflow's page would take from them.
(() => {
  // MLflow's assistant would open by itself, over a quarter of the window. Its button remains.
  localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");

  // A scatter chart leaves 48 pixels for its labels. Those with names have no title on that axis.
  const named = "div:has(> .js-plotly-plot .scatterlayer .point):not(:has(.ytitle, .js-line))";
  const heading = '[data-testid="experiment-view-compare-runs-section-header"]';
  const style = document.createElement("style");
  style.textContent = `
    ${named} { padding-left: min(130px, 30%); }
    ${named} .main-svg { overflow: visible; }
    ${heading} > div:first-child { max-width: 100% !important; min-width: 0; }
    @media (width < 700px) {
      main div { min-width: 0 !important; }
      ${heading} > div:first-child > div { white-space: normal !important; }
      ${heading} > div:first-child ~ div { display: none; }
      [data-testid$="runs-add-chart"] { visibility: hidden; }
    }`;
  document.head.append(style);

  // The sidebar would take half of a phone's width, and MLflow does not remember that it is shut.
  if (innerWidth < 700) {
    new MutationObserver((_, observer) => {
      const toggle = document.querySelector('[aria-label="Toggle sidebar"]');
      if (!toggle) return;
      observer.disconnect();
      toggle.click();
    }).observe(document, { childList: true, subtree: true });
  }
})();
