package org.apache.spark.scheduler.reference

import java.io.File
import scala.collection.immutable.VectorMap

import org.apache.spark.SPARK_VERSION
import org.apache.spark.scheduler.TaskLocality
import org.apache.spark.scheduler.TaskLocality.TaskLocality

case class ExecutorSpec(
    id: String,
    host: String,
    cores: Int,
    joins: Long,
    leaves: Option[Long],
    /** Its exit at `leaves` is caused by the application. */
    crashes: Boolean,
    slowdown: Double,
    warmUp: Option[Long],
    gpus: Option[Int],
    profile: Option[String])

case class ProfileSpec(
    name: String, taskCpus: Option[Double], taskGpus: Option[Double], executorCores: Option[Int], executorGpus: Option[Int])

case class ShuffleSpec(name: String, rdd: String, partitions: Int)

case class CancellationSpec(at: Long, job: Option[String], group: Option[String], future: Boolean)

case class PoolSpec(name: String, mode: String, weight: Int, minShare: Int)

case class RddSpec(
    name: String,
    partitions: Int,
    cost: Int => Long,
    penalty: Map[TaskLocality, Int => Long],
    warmUp: Long,
    stall: Int => Long,
    failures: Int => Long,
    failAfter: Option[Int => Long],
    locations: Int => Seq[String],
    narrow: Seq[String],
    union: Seq[String],
    shuffle: Seq[String],
    reads: Seq[String],
    cache: Boolean,
    barrier: Boolean,
    profile: Option[String],
    records: Option[Int => Long],
    outputBytes: Option[Int => Long])

case class JobSpec(
    name: String,
    label: Option[String],
    rdd: Option[String],
    shuffle: Option[String],
    partitions: Option[Seq[Int]],
    at: Long,
    after: Seq[String],
    gap: Long,
    timeout: Option[Long],
    wrapUp: Long,
    pool: Option[String],
    group: Option[String])

/** The `model` table. */
case class Costs(
    penalty: Map[TaskLocality, Long], launchDelay: Long, executorWarmUp: Long, executorStartup: Long, fetchRetry: Long)

/** A scenario in the explicit form. Its keys and types are checked; that its names and sizes agree is trusted. */
case class Scenario(
    conf: Map[String, String],
    costs: Costs,
    racks: Map[String, String],
    executors: IndexedSeq[ExecutorSpec],
    pools: Seq[PoolSpec],
    rdds: Seq[RddSpec],
    profiles: Seq[ProfileSpec],
    shuffles: Seq[ShuffleSpec],
    jobs: IndexedSeq[JobSpec],
    cancellations: Seq[CancellationSpec])

object Scenario {
  def read(file: File): Scenario = Input.of(file).table { root =>
    root.get("version").foreach(_.oneOf("1"))
    root.get("spark_version").foreach(_.oneOf(SPARK_VERSION, SPARK_VERSION.split('.').take(2).mkString(".")))
    Scenario(
      conf = root.get("conf").fold(Map.empty[String, String])(_.table(settings)),
      costs = root("model").table(costs),
      racks = root.tables("hosts")(rackOfHost).flatten.to(VectorMap),
      executors = root.tables("executors")(executor),
      pools = root.tables("pools")(pool),
      rdds = root.tables("rdds")(rdd),
      profiles = root.tables("profiles")(profile),
      shuffles = root.tables("shuffles")(shuffle),
      jobs = root.tables("jobs")(job),
      cancellations = root.tables("cancellations")(cancellation))
  }

  private def settings(conf: Table) = Settings.Honoured.flatMap(key => conf.get(key).map(key -> _.spelling)).toMap

  private def costs(model: Table) = {
    model("offer_order").oneOf("fixed")
    Costs(
      penalty(model)(_.whole), model.ms("launch_delay"), model.ms("executor_warm_up"), model.ms("executor_startup"),
      model.ms("fetch_retry"))
  }

  private def penalty[T](owner: Table)(read: Input => T): Map[TaskLocality, T] = {
    val reported = TaskLocality.values.toSeq.filter(_ != TaskLocality.NO_PREF)
    owner.get("locality_penalty").toSeq.flatMap(_.table { levels =>
      reported.flatMap(level => levels.get(level.toString.toLowerCase).map(level -> read(_)))
    }).toMap
  }

  private def rackOfHost(host: Table) = {
    val name = host("name").text
    host.text("rack").map(name -> _)
  }

  private def executor(table: Table) = {
    // With both keys `leaves` is never asked for, and so is refused.
    val crash = table.get("crashes")
    ExecutorSpec(
      table("id").text, table("host").text, table("cores").count,
      table.ms("joins"), crash.orElse(table.get("leaves")).map(_.whole), crash.isDefined,
      table.get("slowdown").fold(1.0)(_.number), table.get("warm_up").map(_.whole),
      table.get("gpus").map(_.count), table.text("profile"))
  }

  private def profile(table: Table) = ProfileSpec(
    table("name").text, table.get("task_cpus").map(_.number), table.get("task_gpus").map(_.number),
    table.get("executor_cores").map(_.count), table.get("executor_gpus").map(_.count))

  private def shuffle(table: Table) = ShuffleSpec(table("name").text, table("rdd").text, table("partitions").count)

  private def cancellation(table: Table) =
    CancellationSpec(table("at").whole, table.text("job"), table.text("group"), table.flag("future"))

  private def pool(table: Table) = PoolSpec(
    table("name").text, table.get("mode").fold("FIFO")(_.oneOf("FIFO", "FAIR")),
    table.get("weight").fold(1)(_.count), table.get("min_share").fold(0)(_.count))

  private def rdd(table: Table) = {
    // No answer names an RDD.
    table.text("label")
    val locations = table.get("locations").map(_.items.map(_.names))
    RddSpec(
      table("name").text, table("partitions").count,
      table.perPartition("cost"), penalty(table)(_.perPartition), table.ms("warm_up"), table.perPartition("stall"),
      table.perPartition("failures"), table.get("fail_after").map(_.perPartition),
      locations.getOrElse((_: Int) => Nil),
      table.names("narrow"), table.names("union"), table.names("shuffle"), table.names("reads"),
      table.flag("cache"), table.flag("barrier"), table.text("profile"),
      table.get("records").map(_.perPartition), table.get("output_bytes").map(_.perPartition))
  }

  private def job(table: Table) = {
    // Neither of Spark's policies reads it.
    table.ms("deadline")
    JobSpec(
      table("name").text, table.text("label"), table.text("rdd"), table.text("shuffle"),
      table.get("partitions").map(_.items.map(_.count)),
      table.ms("at"), table.names("after"), table.ms("gap"), table.get("timeout").map(_.whole), table.ms("wrap_up"),
      table.text("pool"), table.text("group"))
  }
}
