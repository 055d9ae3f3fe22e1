from tuner import Work

INTERFACE = 1


def unsafe(plan, workload, platform):
    return None


def work(plan, workload, platform):
    return Work(cores=1, transfers=100 * (2 * plan.n if plan.small else plan.n + 4000))
