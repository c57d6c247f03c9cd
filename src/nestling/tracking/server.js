// Runs before MLflow's UI, and sets what that UI keeps only in the browser.
(() => {
  // A new browser would get the GenAI sidebar, and an assistant over a quarter of the window.
  const defaults = {
    "mlflow.workflowType_v1": "machine_learning",
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": true,
  };
  for (const [key, value] of Object.entries(defaults)) {
    if (localStorage.getItem(key) === null) localStorage.setItem(key, JSON.stringify(value));
  }

  // A long description is cut off under a veil, and the links beneath it cannot be clicked.
  const veil = "[data-testid=truncation-gradient]";
  document.head.appendChild(document.createElement("style")).textContent = `
    div:has(> ${veil}) { max-height: none !important }
    ${veil}, div:has(> div > ${veil}) > [data-testid=show-comment-toggle] { display: none !important }`;

  // MLflow forgets a link's view on Back or reload, unless it is made the browser's own.
  const [, path, id, search] = location.hash.match(/^(#\/experiments\/(\d+)\/runs)\?(.*)/) ?? [];
  const query = new URLSearchParams(search);
  const name = query.get("viewStateShareKey");
  if (!/^(nestling|[0-9a-f]{8}|[0-9a-f]{32}-\d+)$/.test(name)) return;
  const request = new XMLHttpRequest();
  // Synchronous, since the UI reads its view as it starts.
  request.open("GET", `ajax-api/2.0/mlflow/experiments/get?experiment_id=${id}`, false);
  const workspace = query.get("workspace") ?? "default";
  if (workspace !== "default") request.setRequestHeader("X-MLFLOW-WORKSPACE", workspace);
  request.send();
  const tags = JSON.parse(request.responseText).experiment?.tags ?? [];
  const view = tags.find((tag) => tag.key === `mlflow.sharedViewState.${name}`);
  if (!view) return;
  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
  const state = { ...JSON.parse(localStorage.getItem(key)), ...JSON.parse(view.value) };
  localStorage.setItem(key, JSON.stringify(state));
  query.delete("viewStateShareKey");
  history.replaceState(null, "", `${path}?${query}`);
})();
