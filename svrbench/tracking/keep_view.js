// Makes svrbench's view of an experiment the one that this browser remembers.
//
// MLflow applies a view from an address only once. After Reload, Back or its Runs link it shows
// what it has in localStorage, which at first is a table with no metrics. This runs before MLflow
// does, and puts the view there. What the user then changes stays until svrbench's view changes.
(() => {
  const SHARE_KEY = "viewStateShareKey";
  const WORKFLOW = "mlflow.workflowType_v1";
  const SEARCH = ["searchFilter", "orderByKey", "orderByAsc"];
  const load = (name) => JSON.parse(localStorage.getItem(name) ?? "{}");

  function experiments() {
    const request = new XMLHttpRequest();
    // Not asynchronous, since MLflow must not read localStorage first.
    request.open("GET", "ajax-api/2.0/mlflow/experiments/search?max_results=1000", false);
    request.send();
    return JSON.parse(request.responseText).experiments ?? [];
  }

  // Remembers the view called `wanted`, or else the last one, and returns it if it exists.
  function remember({ experiment_id: id, tags = [] }, wanted) {
    const mlflows = `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
    const ours = `svrbench-view-${id}`;
    const last = load(ours);
    const find = (key) => tags.find((tag) => tag.key === `mlflow.sharedViewState.${key}`);
    const key = wanted ?? [last.key, "svrbench"].find(find);
    if (!find(key)) return null;
    const saved = JSON.parse(find(key).value);
    const view = saved.state ? JSON.parse(saved.state) : saved;
    const state = load(mlflows);
    for (const [name, value] of Object.entries(view)) {
      const isNew = JSON.stringify(value) !== JSON.stringify(last.view?.[name]);
      if (isNew || !(name in state) || (wanted && SEARCH.includes(name))) state[name] = value;
    }
    localStorage.setItem(mlflows, JSON.stringify(state));
    localStorage.setItem(ours, JSON.stringify({ key, view }));
    return view;
  }

  function address() {
    const [, path, id, rest] = location.hash.match(/^(#\/experiments\/(\w+)\/runs)\?(.*)/) ?? [];
    const query = new URLSearchParams(rest);
    const key = query.get(SHARE_KEY)?.startsWith("svrbench") ? query.get(SHARE_KEY) : undefined;
    return { path, id, query, key };
  }

  // Back may lead to a view that was chosen under "Views", which MLflow will not apply again.
  addEventListener("popstate", () => {
    const { id, key } = address();
    const experiment = key && experiments().find((each) => each.experiment_id === id);
    if (experiment) remember(experiment, key);
  });

  // Or the sidebar would turn to MLflow's pages for language models, and lose its Runs link.
  if (!localStorage.getItem(WORKFLOW)) localStorage.setItem(WORKFLOW, '"machine_learning"');

  const { path, id, query, key } = address();
  for (const experiment of experiments()) {
    const wanted = experiment.experiment_id === id ? key : undefined;
    if (remember(experiment, wanted) && wanted) {
      query.delete(SHARE_KEY); // with it, MLflow would remember none of the user's changes
      history.replaceState(history.state, "", `${path}?${query}`);
    }
  }
})();
