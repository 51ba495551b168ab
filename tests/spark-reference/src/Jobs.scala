package org.apache.spark.scheduler.reference

import java.util.Properties
import scala.collection.mutable
import scala.concurrent.ExecutionContext

import org.apache.spark.{MapOutputStatistics, SparkContext, TaskContext}
import org.apache.spark.scheduler.{DAGScheduler, JobWaiter}
import org.apache.spark.util.CallSite

/** The application: it submits and cancels the scenario's jobs. */
class Jobs(scenario: Scenario, lineage: Lineage, dag: DAGScheduler, agenda: Agenda) {
  private val followers = scenario.jobs.indices.flatMap(i => scenario.jobs(i).after.map(_ -> i)).groupMap(_._1)(_._2)
  private val activeIds = mutable.Map.empty[String, Int]
  private val ended = mutable.Set.empty[String]
  private val rows = mutable.TreeMap.empty[Int, String]

  def active: Iterable[String] = activeIds.keys
  def allEnded: Boolean = ended.size == scenario.jobs.size
  def table: Seq[String] = "job_id,name,submit_ms,finish_ms,outcome" +: rows.values.toSeq

  def plan(): Unit = {
    for ((job, i) <- scenario.jobs.zipWithIndex if job.after.isEmpty) agenda.plan(job.at, Phase.Submit, i)(submit(job))
    for (cancellation <- scenario.cancellations) agenda.plan(cancellation.at, Phase.Cancel)(cancel(cancellation))
  }

  private def submit(job: JobSpec): Unit = {
    val start = agenda.now
    val waiter = handOver(job)
    activeIds(job.name) = waiter.jobId
    for (timeout <- job.timeout) agenda.plan(start + timeout, Phase.Cancel, 1 + waiter.jobId)(dag.cancelJob(waiter.jobId, None))
    def finish(outcome: String): Unit = {
      rows(waiter.jobId) = s"${waiter.jobId},${job.label.getOrElse(job.name)},$start,${agenda.now},$outcome"
      end(job)
    }
    waiter.completionFuture.onComplete { result =>
      if (result.isFailure) finish("failed")
      else if (job.wrapUp == 0) finish("success")
      else agenda.plan(agenda.now + job.wrapUp, Phase.Driver)(finish("success"))
    }(ExecutionContext.parasitic)
  }

  private def handOver(job: JobSpec): JobWaiter[_] = {
    val properties = new Properties
    job.pool.foreach(properties.setProperty("spark.scheduler.pool", _))
    job.group.foreach(properties.setProperty(SparkContext.SPARK_JOB_GROUP_ID, _))
    val site = CallSite(job.name, job.name)
    job.shuffle match {
      case Some(name) => dag.submitMapStage(lineage.shuffles(name), (_: MapOutputStatistics) => (), site, properties)
      case None =>
        val rdd = lineage.rdds(job.rdd.get)
        val partitions = job.partitions.getOrElse(0 until rdd.spec.partitions)
        dag.submitJob[(Int, Int), Unit](rdd, Jobs.NoOp, partitions, site, (_, _) => (), properties)
    }
  }

  private def end(job: JobSpec): Unit = {
    activeIds -= job.name
    ended += job.name
    for (i <- followers.getOrElse(job.name, Nil); next = scenario.jobs(i) if next.after.forall(ended)) {
      agenda.plan(next.at.max(agenda.now + next.gap), Phase.Submit, i)(submit(next))
    }
  }

  private def cancel(cancellation: CancellationSpec): Unit = {
    cancellation.job.flatMap(activeIds.get).foreach(dag.cancelJob(_, None))
    cancellation.group.foreach(dag.cancelJobGroup(_, cancellation.future, None))
  }
}

object Jobs {
  private val NoOp = (_: TaskContext, _: Iterator[(Int, Int)]) => ()
}
