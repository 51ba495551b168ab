package org.apache.spark.scheduler.reference

import scala.collection.mutable

import org.apache.spark.scheduler.TaskInfo

/** When an attempt reaches its executor and ends, and whether it fails. Spark has no say in these. */
case class Course(arrives: Long, ends: Long, fails: Boolean)

/** Stands in for the work of tasks, by the rules of docs/scenarios.md. */
class Timing(costs: Costs) {
  private var driverFree = 0L
  private val executorWarmAt = mutable.Map.empty[Executor, Long]
  private val stageWarmAt = mutable.Map.empty[(String, Executor), Long]
  private val launches = mutable.Map.empty[(Int, Int), Int].withDefaultValue(0)

  def course(info: TaskInfo, taskSet: String, rdd: ModelRdd, executor: Executor, work: Work, lacksInput: Boolean): Course = {
    val (spec, partition) = (rdd.spec, info.partitionId)
    driverFree = driverFree.max(info.launchTime) + costs.launchDelay
    val arrives = driverFree
    val starts = arrives
      .max(executorWarmAt.getOrElseUpdate(executor, arrives + executor.spec.warmUp.getOrElse(costs.executorWarmUp)))
      .max(stageWarmAt.getOrElseUpdate((taskSet, executor), arrives + spec.warmUp))
    if (lacksInput) return Course(arrives, arrives + costs.fetchRetry.max(1), fails = true)

    launches((rdd.id, partition)) += 1
    val launch = launches((rdd.id, partition))
    val full = starts + math.round(work.ms * executor.spec.slowdown).max(1) + work.penalty +
      costs.penalty.getOrElse(info.taskLocality, 0L) + (if (launch == 1) spec.stall(partition) else 0)
    val fails = launch <= spec.failures(partition)
    Course(arrives, spec.failAfter.filter(_ => fails).fold(full)(after => arrives + after(partition).max(1)), fails)
  }
}
