"""What differs when the store is a Databricks workspace."""

from typing import Any


def is_databricks(uri: str) -> bool:
    """Return whether `uri` is `databricks`, or `databricks://` and a profile."""
    return uri.partition("://")[0] == "databricks"


def stored_name(client: Any, experiment: str) -> str:
    """Return the name under which the store of `client` keeps `experiment`.

    Databricks takes only a path in its workspace, so there a plain name goes in the user's own
    folder. In `/Shared`, everyone could read the predictions that the runs hold.
    """
    from mlflow.utils.rest_utils import http_request_safe

    if not is_databricks(client.tracking_uri) or experiment.startswith("/"):
        return experiment
    user = http_request_safe(_credentials(client), "/api/2.0/preview/scim/v2/Me", "GET").json()
    return f"/Users/{user['userName']}/{experiment}"


def experiment_page(client: Any, experiment_id: str) -> str:
    """Return the address of the experiment in the workspace's own UI."""
    from mlflow.utils.databricks_utils import get_workspace_url

    # In a notebook the credentials name an internal host, which a browser cannot reach.
    host = get_workspace_url() or _credentials(client).host
    return f"{host.rstrip('/')}/ml/experiments/{experiment_id}"


def _credentials(client: Any) -> Any:
    return client._tracking_client.store.get_host_creds()
