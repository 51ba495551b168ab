package org.apache.spark.scheduler.reference

import scala.collection.mutable

import org.apache.spark._
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.scheduler._
import org.apache.spark.scheduler.cluster.ExecutorInfo
import org.apache.spark.status.api.v1.ThreadStackTrace
import org.apache.spark.storage.{BlockManagerId, BlockUpdatedInfo, StorageLevel}
import org.apache.spark.util.SparkExitCode

/** One life of an executor in the file's `place`-th entry. */
class Executor(val id: String, val place: Int, val spec: ExecutorSpec, val profile: Int, gpuCount: Int, val joined: Long) {
  val address: BlockManagerId = BlockManagerId(id, spec.host, 1)
  var left: Option[Long] = None
  /** Given up by dynamic allocation and about to leave; it gets no more offers. */
  var released = false

  private var freeCores = BigDecimal(spec.cores)
  private val devices =
    Option.when(gpuCount > 0)(Profiles.Gpu -> new ExecutorResourceInfo(Profiles.Gpu, (0 until gpuCount).map(_.toString))).toMap

  def deviceCounts: Map[String, Int] = devices.map { case (name, info) => name -> info.totalAddressesAmount }
  def offer: WorkerOffer = WorkerOffer(id, spec.host, freeCores, Some(spec.host), ExecutorResourcesAmounts(devices), profile)
  def row: String = s"$id,$joined,${left.getOrElse("")}"

  def book(task: TaskDescription): Unit = {
    freeCores -= task.cpus
    assert(freeCores >= 0, s"executor $id is overbooked")
    for ((name, shares) <- task.resources) devices(name).acquire(shares)
  }

  def vacate(task: TaskDescription): Unit = {
    freeCores += task.cpus
    for ((name, shares) <- task.resources) devices(name).release(shares)
  }
}

/** Executors on a virtual clock, in the place of CoarseGrainedSchedulerBackend. */
class Cluster(sc: SparkContext, scenario: Scenario, pinned: Boolean) extends SchedulerBackend {
  /** Longer than any timer of a generated scenario. */
  private val StallLimitMs = 30L * 60 * 1000
  private val shuffleService = sc.conf.getBoolean("spark.shuffle.service.enabled", false)

  private val agenda = new Agenda
  private val cache = new BlockDirectory(sc.conf)
  private val driver = new Driver(sc, agenda, this, scenario.racks, cache, pinned)
  private val profiles = new Profiles(sc, scenario.profiles)
  private val jobs = new Jobs(scenario, new Lineage(sc, scenario, profiles), driver.dag, agenda)

  private val executors = mutable.LinkedHashMap.empty[String, Executor]
  private val liveByPlace = mutable.TreeMap.empty[Int, Executor]
  private val running = mutable.LongMap.empty[Attempt]
  private val taskRows = mutable.LongMap.empty[String]
  private val timing = new Timing(scenario.costs)

  private class Attempt(val task: TaskDescription, manager: TaskSetManager) {
    val info: TaskInfo = manager.taskInfos(task.taskId)
    val executor: Executor = executors(task.executorId)
    val stage: Stage = driver.stageOf(manager.taskSet)
    val rdd: ModelRdd = stage.rdd.asInstanceOf[ModelRdd]
    val work: Work = Work.of(rdd, task.partitionId, info.taskLocality, cache)
    val missingInput: Option[Int] = work.shuffles.find(isIncomplete)
    val course: Course = timing.course(info, manager.taskSet.id, rdd, executor, work, missingInput.isDefined)
    var end: Option[agenda.Ticket] = None

    def progress: Option[Progress] =
      rdd.spec.records.map(records => Progress(records(task.partitionId), course.ends - info.launchTime))

    def close(outcome: String): Unit = {
      end.foreach(agenda.cancel)
      running -= task.taskId
      taskRows(task.taskId) = Seq[Any](
        task.taskId, manager.priority, stage.id, manager.taskSet.stageAttemptId, task.partitionId, executor.id,
        info.taskLocality, info.speculative, info.launchTime, now, outcome).mkString(",")
    }
  }

  private def now = agenda.now

  /** Returns the lines of each CSV file, by its name. A run that cannot finish has only `stuck`: its waiting jobs. */
  def run(): Map[String, Seq[String]] = try {
    val dynamic = sc.conf.getBoolean("spark.dynamicAllocation.enabled", false)
    if (dynamic) new ClusterManager(sc, scenario, profiles, this, driver, agenda).start() else planFixedExecutors()
    jobs.plan()
    agenda.repeat(sc.conf.getTimeAsMs("spark.scheduler.revive.interval", "1s"), Phase.Revive)(reviveOffers())
    if (sc.conf.getBoolean("spark.speculation", false)) {
      agenda.repeat(driver.tasks.SPECULATION_INTERVAL_MS, Phase.Speculate)(driver.tasks.checkSpeculatableTasks())
    }
    var lastProgress = 0L
    while ((!jobs.allEnded || running.nonEmpty) && now - lastProgress < StallLimitMs) {
      val stalled = running.isEmpty && jobs.active.nonEmpty
      agenda.step()
      driver.settle()
      if (!stalled) lastProgress = now
    }
    if (!jobs.allEnded) return Map("stuck" -> ("name" +: jobs.active.toSeq.sorted))
    Map("tasks" -> (Cluster.TaskHeader +: taskRows.toSeq.sortBy(_._1).map(_._2)), "jobs" -> jobs.table) ++
      Option.when(dynamic)("executors" -> (Cluster.ExecutorHeader +: executors.values.map(_.row).toSeq))
  } finally driver.stop()

  private def planFixedExecutors(): Unit = for ((spec, place) <- scenario.executors.zipWithIndex) {
    agenda.plan(spec.joins, Phase.Join, place)(join(spec.id, place))
    spec.leaves.foreach(agenda.plan(_, Phase.Leave, place)(lose(place)))
  }

  def active: Iterable[Executor] = liveByPlace.values.filterNot(_.released)
  def activeExecutor(id: String): Option[Executor] = executors.get(id).filter(e => e.left.isEmpty && !e.released)

  def join(id: String, place: Int): Unit = {
    val spec = scenario.executors(place)
    val executor = new Executor(id, place, spec, profiles.idOf(spec), profiles.gpusOf(spec), now)
    executors(id) = executor
    liveByPlace(place) = executor
    val info = new ExecutorInfo(spec.host, spec.cores, Map.empty, Map.empty, Map.empty, executor.profile)
    driver.bus.post(SparkListenerExecutorAdded(now, id, info))
    offerOne(executor)
  }

  def lose(place: Int): Unit = for (executor <- liveByPlace.remove(place)) {
    executor.left = Some(now)
    cache.removeExecutor(executor.id)
    for (attempt <- running.values.filter(_.executor eq executor).toSeq) {
      // Spark blames no task that is still on its way. Only a loss asks, so an arrival is reported only now.
      if (attempt.course.arrives <= now) driver.started(attempt.task.taskId)
      attempt.close("lost")
    }
    val reason =
      if (executor.released) ExecutorKilled
      else if (executor.spec.crashes) ExecutorExited(SparkExitCode.OOM, exitCausedByApp = true)
      else ExecutorProcessLost("left", None, causedByApp = false)
    driver.tasks.executorLost(executor.id, reason)
    driver.bus.post(SparkListenerExecutorRemoved(now, executor.id, reason.toString))
  }

  private def offerOne(executor: Executor): Unit = launch(driver.tasks.resourceOffers(IndexedSeq(executor.offer), false))

  override def reviveOffers(): Unit = launch(driver.tasks.resourceOffers(active.map(_.offer).toIndexedSeq, true))

  private def launch(tasks: Seq[Seq[TaskDescription]]): Unit = for (task <- tasks.flatten.sortBy(_.taskId)) {
    val attempt = new Attempt(task, driver.tasks.taskIdToTaskSetManager.get(task.taskId))
    running(task.taskId) = attempt
    attempt.executor.book(task)
    attempt.progress.foreach(driver.heartbeat(task.taskId, attempt.executor.address, _))

    endAt(attempt.course.ends, attempt) {
      attempt.missingInput match {
        case Some(shuffle) => fail(attempt, "fetch_failed", FetchFailed(null, shuffle, -1, -1, task.partitionId, ""))
        case None if attempt.course.fails => fail(attempt, "failed", UnknownReason)
        case None => succeed(attempt)
      }
    }
  }

  private def isIncomplete(shuffle: Int): Boolean = {
    val status = driver.tracker.shuffleStatuses(shuffle)
    val mayBeOrphaned = !shuffleService && liveByPlace.size < executors.size
    status.numAvailableMapOutputs < status.mapStatuses.length ||
      (mayBeOrphaned && status.mapStatuses.exists(output => executors(output.location.executorId).left.isDefined))
  }

  override def killTask(id: Long, executor: String, interrupt: Boolean, reason: String): Unit =
    for (attempt <- running.get(id)) endAt(now, attempt)(fail(attempt, "killed", TaskKilled(reason)))

  private def endAt(time: Long, attempt: Attempt)(report: => Unit): Unit = {
    attempt.end.foreach(agenda.cancel)
    attempt.end = Some(agenda.plan(time, Phase.TaskEnd, attempt.task.taskId) {
      report
      attempt.executor.vacate(attempt.task)
      offerOne(attempt.executor)
    })
  }

  private def succeed(attempt: Attempt): Unit = {
    attempt.close("success")
    val address = attempt.executor.address
    for (block <- attempt.work.blocks) {
      cache.store(block, address)
      driver.bus.post(SparkListenerBlockUpdated(BlockUpdatedInfo(address, block, StorageLevel.MEMORY_ONLY, 1, 0)))
    }
    val result = attempt.stage match {
      case map: ShuffleMapStage =>
        val reducers = map.shuffleDep.partitioner.numPartitions
        val blockBytes = attempt.rdd.spec.outputBytes
          .fold(Cluster.EqualBlockBytes)(bytes => (bytes(attempt.task.partitionId) / reducers).max(1))
        MapStatus(address, Array.fill(reducers)(blockBytes), attempt.task.taskId)
      case _ => ()
    }
    driver.succeeded(attempt.task.taskId, result, attempt.progress)
  }

  private def fail(attempt: Attempt, outcome: String, reason: TaskFailedReason): Unit = {
    attempt.close(outcome)
    driver.failed(attempt.task.taskId, reason)
  }

  override def maxNumConcurrentTasks(profile: ResourceProfile): Int = {
    val all = active.toArray
    TaskSchedulerImpl.calculateAvailableSlots(
      driver.tasks, sc.conf, profile.id, all.map(_.profile), all.map(e => BigDecimal(e.spec.cores)), all.map(_.deviceCounts))
  }

  override def start(): Unit = ()
  override def stop(): Unit = ()
  override def defaultParallelism(): Int = 1
  override def getTaskThreadDump(id: Long, executor: String): Option[ThreadStackTrace] = None
}

object Cluster {
  private val EqualBlockBytes = 1000L
  private val ExecutorHeader = "executor,joined_ms,left_ms"
  private val TaskHeader =
    "task_id,job_id,stage_id,stage_attempt,partition,executor,locality,speculative,launch_ms,finish_ms,outcome"
}
