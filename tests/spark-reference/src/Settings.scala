package org.apache.spark.scheduler.reference

/** The Spark keys that take effect under the harness. Spark would accept any other, and most would change nothing here. */
object Settings {
  private def under(prefix: String, names: String*) = names.map(prefix + _)

  private val Exclusion = under(
    "spark.excludeOnFailure.",
    "enabled", "taskAndStage.enabled", "application.enabled", "timeout",
    "task.maxTaskAttemptsPerExecutor", "task.maxTaskAttemptsPerNode",
    "stage.maxFailedTasksPerExecutor", "stage.maxFailedExecutorsPerNode",
    "application.maxFailedTasksPerExecutor", "application.maxFailedExecutorsPerNode") :+
    "spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout"

  /** It is for Spark to say whether it still reads these. */
  private val FormerNames = Exclusion.map(_.replace("excludeOnFailure", "blacklist"))

  val Honoured: Seq[String] = Seq(
    under(
      "spark.scheduler.",
      "mode", "revive.interval", "resource.profileMergeConflicts", "numCancelledJobGroupsToTrack",
      "barrier.maxConcurrentTasksCheck.interval", "barrier.maxConcurrentTasksCheck.maxFailures"),
    under("spark.task.", "cpus", "resource.gpu.amount", "maxFailures"),
    under("spark.executor.", "cores", "resource.gpu.amount", "instances"),
    under("spark.stage.", "maxAttempts", "maxConsecutiveAttempts"),
    under("spark.shuffle.", "reduceLocality.enabled", "service.enabled"),
    under("spark.locality.wait", "", ".process", ".node", ".rack", ".legacyResetOnTaskLaunch"),
    under(
      "spark.speculation",
      "", ".interval", ".quantile", ".multiplier", ".minTaskRuntime", ".task.duration.threshold",
      ".efficiency.enabled", ".efficiency.processRateMultiplier", ".efficiency.longRunTaskFactor"),
    under(
      "spark.dynamicAllocation.",
      "enabled", "minExecutors", "initialExecutors", "maxExecutors", "executorAllocationRatio",
      "schedulerBacklogTimeout", "sustainedSchedulerBacklogTimeout", "executorIdleTimeout",
      "cachedExecutorIdleTimeout", "shuffleTracking.enabled", "shuffleTracking.timeout"),
    Exclusion,
    FormerNames).flatten
}
