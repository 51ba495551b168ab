"""The other families: a basic scenario with one feature laid over it, or several for `mixed`."""

import math
from fractions import Fraction

from basic import Generator, Node

# Features are laid on in this order, since the later ones size themselves to what the earlier ones left.
FEATURES = [
    "mapstage",
    "efficiency",
    "shuffleservice",
    "cpus",
    "exclusion",
    "dynamic",
    "profiles",
    "crashes",
    "barrier",
    "cancel",
    "costs",
]
EXTENDED = [*FEATURES, "mixed"]
# The features that a family's own bears on most. Each seed takes one of these sets.
PARTNERS: dict[str, list[list[str]]] = {
    "cpus": [[], ["efficiency"], ["dynamic"], ["profiles"], ["dynamic", "profiles"], ["barrier"]],
    "crashes": [[], ["exclusion"], ["exclusion"], ["dynamic"], ["barrier"], ["costs"]],
}
EXCLUDE = "spark.excludeOnFailure."
DYNAMIC = "spark.dynamicAllocation."
GPUS = "spark.executor.resource.gpu.amount"
# Some divide a core exactly only as decimals, and the thirds lie just under and just over.
CPU_AMOUNTS = [0.1, 0.2, 0.3, 0.333333333, 0.333333334, 0.5, 0.7, 1.1, 1.5, 2.5]


class Extender(Generator):
    tree: Node

    def __init__(self, family: str, seed: int) -> None:
        super().__init__(family, seed)
        self.extras = {family}
        if family == "mixed":
            self.extras = set(self.rng.sample(FEATURES, self.rng.randint(3, 9)))
            if {"barrier", "dynamic"} <= self.extras:  # Spark refuses the pair
                self.extras.remove(self.rng.choice(["barrier", "dynamic"]))
            if {"exclusion", "dynamic", "profiles"} <= self.extras:  # see fit_every_executor
                self.extras.remove(self.rng.choice(["exclusion", "dynamic", "profiles"]))
        elif family == "profiles" and self.chance(0.4):  # Spark takes executor requests only under dynamic allocation
            self.extras.add("dynamic")
        elif family == "shuffleservice" and self.chance(0.3):
            self.extras.add("mapstage")
        elif family in PARTNERS:
            self.extras.update(self.rng.choice(PARTNERS[family]))
        if "efficiency" in self.extras or self.chance(0.4):
            self.features.append("speculation")
        if self.chance(0.4):
            self.features.append("faults")

    def scenario(self) -> Node:
        self.tree = super().scenario()
        self.settings: dict[str, str] = self.tree["conf"]
        for feature in FEATURES:
            if feature in self.extras:
                getattr(self, f"add_{feature}")()
        if self.uses("faults", 0.25):  # Spark goes by the larger of the two
            self.settings |= {"spark.stage.maxAttempts": "1", "spark.stage.maxConsecutiveAttempts": "1"}
        self.keep_map_stage_jobs_apart()
        for executor in self.tree["executors"]:  # only now, since the features look for `leaves`
            if "crashes" in self.extras and "leaves" in executor and self.chance(0.85):
                executor["crashes"] = executor.pop("leaves")
        return self.tree

    def task_cpus(self) -> Fraction:
        return Fraction(self.settings.get("spark.task.cpus", "1"))

    def some_cpus(self, most: int) -> float:
        if "cpus" in self.extras:
            return self.rng.choice([amount for amount in CPU_AMOUNTS if amount <= most])
        return self.rng.randint(1, most)

    def fit_every_executor(self, cores: int) -> None:
        """Spark neither runs nor aborts a task that is excluded everywhere but on executors too small for it."""
        if "exclusion" in self.extras:
            for executor in self.tree["executors"]:
                executor["cores"] = max(executor["cores"], cores)
                if executor.get("gpus", 2) < 2:
                    del executor["gpus"]

    def shuffles_under(self, job: Node) -> set[str]:
        """The named shuffles in the lineage of a job."""
        rdds = {rdd["name"]: rdd for rdd in self.tree["rdds"]}
        map_side = {shuffle["name"]: shuffle["rdd"] for shuffle in self.tree.get("shuffles", [])}
        found = {job["shuffle"]} if "shuffle" in job else set()
        needed = {job.get("rdd") or map_side[job["shuffle"]]}
        for name, rdd in reversed(rdds.items()):
            if name in needed:
                found.update(rdd.get("reads", []))
                needed.update(*(rdd.get(kind, []) for kind in ("narrow", "union", "shuffle")))
                needed.update(map_side[shuffle] for shuffle in rdd.get("reads", []))
        return found

    def keep_map_stage_jobs_apart(self) -> None:
        """Spark's DAG scheduler dies of a map-stage job whose stage another job has made, so none may meet one."""
        jobs = self.tree["jobs"]
        for i, job in enumerate(jobs):
            if "shuffle" not in job:
                continue
            earlier = [other["name"] for other in jobs[:i] if job["shuffle"] in self.shuffles_under(other)]
            if earlier and self.extras & {"profiles", "barrier"}:  # a refused job leaves its stages behind
                shuffle = job.pop("shuffle")
                job["rdd"] = next(s["rdd"] for s in self.tree["shuffles"] if s["name"] == shuffle)
                continue
            if earlier:
                job["after"] = sorted({*job.get("after", []), *earlier})
            for later in jobs[i + 1 :]:
                if job["shuffle"] in self.shuffles_under(later):
                    later["at"] = max(later["at"], job["at"])
                    if "after" in job:
                        later["after"] = sorted({*later.get("after", []), *job["after"]})
                        later["gap"] = max(later.get("gap", 0), job.get("gap", 0))

    def maybe_set(self, chance: float, key: str, *values: str) -> None:
        if self.chance(chance):
            self.settings[key] = self.rng.choice(values)

    def some_rdds(self, chance: float) -> list[Node]:
        return [rdd for rdd in self.tree["rdds"] if self.chance(chance)]

    def job_rdd(self) -> Node:
        """An RDD that ends a stage of some job."""
        job = self.rng.choice(self.tree["jobs"])
        name = job.get("rdd") or next(s["rdd"] for s in self.tree["shuffles"] if s["name"] == job["shuffle"])
        rdds: list[Node] = self.tree["rdds"]
        return next(rdd for rdd in rdds if rdd["name"] == name)

    def add_mapstage(self) -> None:
        """Names most shuffles, gives them more readers, and runs some ahead as adaptive query execution does."""
        rdds, jobs = self.tree["rdds"], self.tree["jobs"]
        shuffles: list[Node] = []

        def named(parent: str, reducers: int) -> str:
            shuffles.append({"name": f"shuffle{len(shuffles)}", "rdd": parent, "partitions": reducers})
            return str(shuffles[-1]["name"])

        for rdd in self.some_rdds(0.7):
            if "shuffle" in rdd:
                kept = self.rng.randrange(len(rdd["shuffle"]))
                rdd["reads"] = [named(parent, rdd["partitions"]) for parent in rdd["shuffle"][kept:]]
                rdd["shuffle"] = rdd["shuffle"][:kept]
        named(self.rng.choice(rdds)["name"], self.rng.randint(1, 12))
        for _ in range(self.rng.randint(1, 4)):
            shuffle = self.rng.choice(shuffles)
            count = shuffle["partitions"]
            peers = [s["name"] for s in shuffles if s["partitions"] == count and s is not shuffle and self.chance(0.5)]
            reader = {"name": f"rdd{len(rdds)}", "partitions": count, "reads": [shuffle["name"], *peers]}
            rdds.append({**reader, "cost": [self.ms(3000) for _ in range(count)]})
            jobs.append(self.job(len(jobs), rdds[-1:]))
            if self.chance(0.4):
                named(reader["name"], self.rng.choice([count, self.rng.randint(1, 12)]))
        for _ in range(self.rng.randint(1, 4)):
            job = {key: value for key, value in self.job(len(jobs), rdds).items() if key in ("name", "at", "pool")}
            job["shuffle"] = self.rng.choice(shuffles)["name"]
            jobs.insert(self.rng.choice([0, 0, self.rng.randint(0, len(jobs))]), job)
            readers = [rdd for rdd in rdds if job["shuffle"] in rdd.get("reads", [])]
            if readers and self.chance(0.5):
                jobs.append({**self.job(len(jobs), readers), "after": [job["name"]]})
        self.rng.shuffle(shuffles)
        self.tree["shuffles"] = shuffles
        for rdd in self.some_rdds(0.5):
            sizes = [
                self.rng.choice([0, 40, 10**4, 10**6, 10**8]) * self.rng.randint(1, 9) for _ in range(rdd["partitions"])
            ]
            rdd["output_bytes"] = sizes if self.chance(0.9) else sizes[0]
        self.maybe_set(0.2, "spark.shuffle.reduceLocality.enabled", "false")

    def add_efficiency(self) -> None:
        """Records mostly follow cost, so a long task is inefficient only on a slow executor."""
        self.settings["spark.speculation"] = "true"
        self.maybe_set(1, "spark.speculation.quantile", "0.25", "0.5", "0.75")
        self.maybe_set(0.9, "spark.speculation.multiplier", "1.0", "1.2", "1.5")
        self.maybe_set(0.5, "spark.speculation.task.duration.threshold", "300ms", "1s", "3s")
        self.maybe_set(0.85, "spark.executor.cores", "2", "4", "8", "16")
        self.maybe_set(0.1, "spark.speculation.efficiency.enabled", "false")
        self.maybe_set(0.4, "spark.speculation.efficiency.processRateMultiplier", "0.3", "0.5", "1.0")
        self.maybe_set(0.4, "spark.speculation.efficiency.longRunTaskFactor", "1.2", "1.5", "4")
        for rdd in self.some_rdds(0.9):
            costs = rdd["cost"] if isinstance(rdd["cost"], list) else [rdd["cost"]] * rdd["partitions"]
            records = [cost * self.rng.choice([0, 3, 10, 10, 10, 10, 12, 40]) for cost in costs]
            rdd["records"] = records if self.chance(0.9) else records[0]

    def add_shuffleservice(self) -> None:
        self.settings["spark.shuffle.service.enabled"] = "true"
        for executor in self.tree["executors"][1:]:
            if self.chance(0.7):
                executor["leaves"] = executor.get("joins", 0) + 3000 + self.ms(15000)
        rdds, jobs = self.tree["rdds"], self.tree["jobs"]
        count = self.rng.randint(4, 24)
        parent = self.job_rdd()["name"]
        rdds.append({"name": f"rdd{len(rdds)}", "partitions": count, "shuffle": [parent], "cost": 500 + self.ms(4000)})
        jobs.append(self.job(len(jobs), rdds[-1:]))

    def add_cpus(self) -> None:
        self.settings["spark.task.cpus"] = str(self.some_cpus(2))

    def add_exclusion(self) -> None:
        switches = [["enabled"]] * 5 + [["application.enabled"], ["taskAndStage.enabled"]]
        for key in self.rng.choice(switches):
            self.settings[EXCLUDE + key] = "true"
        if EXCLUDE + "enabled" in self.settings:
            self.maybe_set(0.15, EXCLUDE + self.rng.choice(["application.enabled", "taskAndStage.enabled"]), "false")
        self.maybe_set(1 if "barrier" in self.extras else 0.8, EXCLUDE + "timeout", "2s", "10s", "1min")
        self.maybe_set(0.7, "spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "1s", "5s", "20s")
        self.maybe_set(0.3, EXCLUDE + "task.maxTaskAttemptsPerExecutor", "2")
        self.maybe_set(0.4, EXCLUDE + "task.maxTaskAttemptsPerNode", "1", "3")
        for scope in ("stage", "application"):
            self.maybe_set(0.5, f"{EXCLUDE}{scope}.maxFailedTasksPerExecutor", "1", "3")
            self.maybe_set(0.4, f"{EXCLUDE}{scope}.maxFailedExecutorsPerNode", "1", "3")
        self.fit_every_executor(math.ceil(self.task_cpus()))
        # Spark wants more failures allowed in all than on one node.
        self.settings["spark.task.maxFailures"] = self.rng.choice(["4", "4", "6"])
        for rdd in [*self.some_rdds(0.4), self.job_rdd()]:
            rdd["failures"] = [self.rng.choice([0] * 12 + [1, 1, 1, 2, 3]) for _ in range(rdd["partitions"])]

    def add_dynamic(self) -> None:
        self.settings[DYNAMIC + "enabled"] = "true"
        cores = self.rng.randint(2, 4)
        self.settings["spark.executor.cores"] = str(cores)
        places = self.tree["executors"]
        places += [self.executor(i) for i in range(len(places), self.rng.randint(len(places), 12))]
        for place in places:
            place["cores"] = cores
        self.maybe_set(0.4, DYNAMIC + "minExecutors", "1", "2")
        self.maybe_set(0.4, DYNAMIC + "maxExecutors", "3", "4", "6")
        self.maybe_set(0.3, DYNAMIC + "initialExecutors", "1", "2", "3")
        self.maybe_set(0.15, "spark.executor.instances", "2", "3")
        self.maybe_set(0.4, DYNAMIC + "schedulerBacklogTimeout", "2s", "3s")
        self.maybe_set(0.3, DYNAMIC + "sustainedSchedulerBacklogTimeout", "1s", "4s")
        self.maybe_set(0.4, DYNAMIC + "executorAllocationRatio", "0.3", "0.5", "0.8")
        self.maybe_set(0.9, DYNAMIC + "executorIdleTimeout", "1s", "2s", "5s")
        self.maybe_set(0.6, DYNAMIC + "cachedExecutorIdleTimeout", "1s", "4s", "15s")
        self.maybe_set(0.6, DYNAMIC + "shuffleTracking.timeout", "500ms", "3s", "10s")
        self.maybe_set(0.3, "spark.shuffle.service.enabled", "true")
        if self.chance(0.7):
            self.tree["model"]["executor_startup"] = self.ms(4000)
        for job in self.tree["jobs"]:  # quiet spells, in which executors time out
            if self.chance(0.4):
                job["gap" if "after" in job else "at"] = self.ms(40000)

    def add_profiles(self) -> None:
        self.maybe_set(0.8, "spark.scheduler.resource.profileMergeConflicts", "true")
        profiles = self.executor_profiles() if "dynamic" in self.extras else self.task_profiles()
        self.tree["profiles"] = profiles
        for rdd in [*self.some_rdds(0.4), self.job_rdd()]:
            rdd["profile"] = self.rng.choice(profiles)["name"]

    def task_profiles(self) -> list[Node]:
        """On fixed executors, the first of which fits any merge of these."""
        executors = self.tree["executors"]
        self.settings[GPUS] = self.rng.choice(["2", "3"])
        self.maybe_set(0.4, "spark.task.resource.gpu.amount", "0.25", "0.5", "1")
        self.maybe_set(0.5, "spark.executor.cores", "4", "8")
        for executor in executors:
            executor["cores"] += self.rng.choice([0, 2, 4])
        executors[0]["cores"] = max(executors[0]["cores"], 3)
        for executor in executors[1:]:
            if self.chance(0.5):
                executor["gpus"] = self.rng.choice([0, 1, 4])
        most_cpus = min(3, int(self.settings.get("spark.executor.cores", "3")))
        self.fit_every_executor(3)
        profiles = []
        for i in range(self.rng.randint(1, 3)):
            profile: Node = {"name": f"profile{i}"}
            if self.chance(0.7):
                profile["task_gpus"] = self.rng.choice([0.2, 0.25, 0.3, 0.5, 0.7, 1, 2])
            # Spark's barrier check throws on a profile that names no CPUs.
            if len(profile) == 1 or "barrier" in self.extras or self.chance(0.7):
                profile["task_cpus"] = self.some_cpus(most_cpus)
            profiles.append(profile)
        return profiles

    def executor_profiles(self) -> list[Node]:
        """Two profiles and their merge, each with places of its own."""

        def requests() -> Node:
            node: Node = {"task_cpus": self.some_cpus(2)}
            if self.chance(0.8):
                node["executor_cores"] = self.rng.choice([2, 4, 6])
                if self.chance(0.6):
                    node |= {"executor_gpus": self.rng.randint(1, 2), "task_gpus": self.rng.choice([0.25, 0.5, 1])}
            return node

        first, second = requests(), requests()
        merged = {key: max(first.get(key, 0), second.get(key, 0)) for key in first | second}
        wanted = [first, second, merged]
        profiles = [{"name": f"profile{i}", **node} for i, node in enumerate(wanted) if node not in wanted[:i]]
        places = self.tree["executors"]
        for profile in profiles:
            for i in range(self.rng.randint(1, 4)):
                cores = profile.get("executor_cores", places[0]["cores"])
                places.append(
                    {**self.executor(i), "id": str(12 + len(places)), "cores": cores, "profile": profile["name"]}
                )
        return profiles

    def add_crashes(self) -> None:
        """Executors go one after another while a long stage runs, so that a task can meet several crashes."""
        executors, rdds, jobs = self.tree["executors"], self.tree["rdds"], self.tree["jobs"]
        count = self.rng.randint(8, 24)
        rdds.append(
            {"name": f"rdd{len(rdds)}", "partitions": count, "cost": [2000 + self.ms(9000) for _ in range(count)]}
        )
        jobs.append({"name": f"job{len(jobs)}", "rdd": rdds[-1]["name"], "at": self.ms(1000)})
        for executor in executors[1:]:
            if "profile" not in executor and self.chance(0.8):
                executor["leaves"] = executor.get("joins", 0) + 1000 + self.ms(8000)
        if "exclusion" not in self.extras:
            self.maybe_set(1, "spark.task.maxFailures", "1", "1", "1", "2")
        elif self.chance(0.8):  # the crashed executor is gone, so only the bar on its host can show
            self.settings[EXCLUDE + "task.maxTaskAttemptsPerNode"] = "1"
            self.maybe_set(0.6, "spark.task.maxFailures", "2")

    def add_barrier(self) -> None:
        """A barrier stage that passes Spark's check and then loses its slots waits for ever, so add lasting ones."""
        executors, rdds, jobs = self.tree["executors"], self.tree["rdds"], self.tree["jobs"]
        self.maybe_set(0.7, "spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "1s", "3s")
        self.maybe_set(0.8, "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures", "1", "3", "6")
        # The legacy rule throws out of any round that places only some of the tasks.
        if self.extras & {"profiles", "exclusion"} or any("leaves" in executor for executor in executors):
            self.settings.pop("spark.locality.wait.legacyResetOnTaskLaunch", None)
        profiles = self.tree.get("profiles", [])
        amounts = [self.task_cpus(), *(Fraction(str(profile["task_cpus"])) for profile in profiles)]
        cpus = max(amounts)

        def lasting_slots() -> int:
            lasting = [executor for executor in executors if "leaves" not in executor]
            if not profiles:
                return sum(executor["cores"] // cpus for executor in lasting)
            return sum(min(e["cores"] // cpus, e.get("gpus", int(self.settings[GPUS])) // 2) for e in lasting)

        for _ in range(self.rng.randint(0, 3)):
            executors.append({**self.executor(0), "id": str(12 + len(executors)), "cores": self.rng.randint(3, 8)})
        room = lasting_slots()
        never = sum(executor["cores"] // min(1, *amounts) for executor in executors) + 1
        if profiles:  # Spark may count slots by GPUs alone, of which a task takes a fifth or more
            never = max(never, 5 * sum(e.get("gpus", int(self.settings[GPUS])) for e in executors) + 1)
        for rdd in self.some_rdds(0.35):
            # A union over a barrier RDD is refused, whatever its size.
            if not room < rdd["partitions"] < never and self.chance(1 if rdd["partitions"] <= room else 0.3):
                rdd["barrier"] = True
        for _ in range(self.rng.randint(1, 2)):
            count = never if self.chance(0.1) else self.rng.randint((room + 1) // 2, room)
            inputs = {"shuffle": [self.rng.choice(rdds)["name"]]} if self.chance(0.5) else self.locations(count)
            gang = {"name": f"rdd{len(rdds)}", "partitions": count, "barrier": True, **inputs}
            rdds.append({**gang, "cost": [self.ms(4000) for _ in range(count)]})
            if self.chance(0.4):
                rdds[-1]["failures"] = [self.rng.choice([0] * 8 + [1, 2]) for _ in range(count)]
            if profiles and self.chance(0.5):
                rdds[-1]["profile"] = self.rng.choice(profiles)["name"]
            if self.chance(0.6):
                reader = {"partitions": self.rng.randint(1, 12), "shuffle": [gang["name"]], "cost": self.ms(3000)}
                rdds.append({"name": f"rdd{len(rdds)}", **reader})
            jobs.append(self.job(len(jobs), rdds[-1:]))

    def add_cancel(self) -> None:
        jobs = self.tree["jobs"]
        jobs += [self.job(i, self.tree["rdds"]) for i in range(len(jobs), len(jobs) + 2)]
        for job in jobs:
            if self.chance(0.7):
                job["group"] = self.rng.choice(["a", "a", "b", "c"])
        self.maybe_set(0.15, "spark.scheduler.numCancelledJobGroupsToTrack", "1")
        self.tree["cancellations"] = []
        for _ in range(self.rng.randint(1, 4)):
            job = self.rng.choice(jobs)
            target: Node = {"job": job["name"]}
            if "group" in job and self.chance(0.7):
                target = {"group": job["group"], **({"future": True} if self.chance(0.6) else {})}
            # Spark asserts that no task ends at time 0.
            at = max(1, job["at"] + self.ms(self.rng.choice([0, 3000, 12000])) - self.rng.choice([0, 0, 2000]))
            self.tree["cancellations"].append({"at": at, **target})
        if "spark.scheduler.numCancelledJobGroupsToTrack" in self.settings:  # the second group pushes out the first
            self.tree["cancellations"] += [{"at": 1 + self.ms(2000), "group": group, "future": True} for group in "ac"]

    def add_costs(self) -> None:
        """Times that Spark does not decide, but that move its events against each other."""
        most_ms = {"launch_delay": 300, "executor_warm_up": 2000, "fetch_retry": 3000}
        self.tree["model"] |= {key: self.ms(most) for key, most in most_ms.items() if self.chance(0.6)}
        for executor in self.tree["executors"]:
            if self.chance(0.2):
                executor["warm_up"] = self.ms(3000)
        for rdd in self.tree["rdds"]:
            for key in ["stall", "fail_after"] if "failures" in rdd else ["stall"]:
                if self.chance(0.4):
                    rdd[key] = [self.ms(self.rng.choice([0, 500, 8000])) for _ in range(rdd["partitions"])]
            if self.chance(0.3):
                rdd["warm_up"] = self.ms(1500)
            if self.chance(0.3):
                remote = [self.ms(2000) for _ in range(rdd["partitions"])]
                rdd["locality_penalty"] = {"node_local": self.ms(300), "any": remote}
        for job in self.tree["jobs"]:
            if self.chance(0.4):
                job["wrap_up"] = self.ms(1500)
            if self.chance(0.2):
                job["timeout"] = 1 + self.ms(20000)
