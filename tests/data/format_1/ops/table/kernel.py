from tuner import Work

INTERFACE = 1


def unsafe(plan, workload, platform):
    return "it overflows" if plan.cost < 0 else None


def work(plan, workload, platform):
    return Work(cores=1, transfers=plan.cost)
