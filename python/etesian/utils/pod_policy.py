"""The cluster policy that the Kubernetes provider applies to each pod."""

from etesian.authoring.policies import hooks, load_policies


def pod_mutation_hook(pod: object) -> None:
    for hook in hooks(load_policies(), "pod_mutation_hook"):
        hook(pod)
