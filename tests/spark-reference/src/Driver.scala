package org.apache.spark.scheduler.reference

import java.nio.ByteBuffer
import scala.collection.mutable

import org.apache.spark._
import org.apache.spark.TaskState.TaskState
import org.apache.spark.executor.ExecutorMetrics
import org.apache.spark.rpc.{RpcEndpoint, RpcEnv}
import org.apache.spark.scheduler._
import org.apache.spark.serializer.SerializerInstance
import org.apache.spark.storage.BlockManagerId
import org.apache.spark.util.{AccumulatorV2, LongAccumulator}

/** What a task tells the driver about its pace. */
case class Progress(records: Long, runTimeMs: Long)

/**
 * Spark's own DAGScheduler and TaskSchedulerImpl on one thread. What Spark hands to other threads
 * waits in queues until `settle`, so no decision depends on a race.
 */
class Driver(
    sc: SparkContext,
    agenda: Agenda,
    backend: SchedulerBackend,
    racks: Map[String, String],
    cache: BlockDirectory,
    pinned: Boolean) {

  private val results = mutable.Queue.empty[() => Unit]
  private val dagEvents = mutable.Queue.empty[DAGSchedulerEvent]
  private val readyTaskSets = mutable.ArrayBuffer.empty[TaskSet]
  private var outcome: Either[TaskFailedReason, ReadyResult] = _
  private val recordsRead = sc.longAccumulator(InternalAccumulator.input.RECORDS_READ)
  private val runTime = sc.longAccumulator(InternalAccumulator.EXECUTOR_RUN_TIME)

  /** A task set can outlive the DAG scheduler's record of its stage. */
  val stageOf = mutable.WeakHashMap.empty[TaskSet, Stage]
  val tracker: MapOutputTrackerMaster = sc.env.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
  val bus: LiveListenerBus = new DirectBus(sc.conf)

  // `isLocal` turns off two wall-clock threads and nothing else: speculation's, which the agenda replaces, and a warning's.
  private class Scheduler
    extends TaskSchedulerImpl(sc, sc.conf.getInt("spark.task.maxFailures", 4), isLocal = true, agenda.clock) {

    // Spark would give the tracker the system clock. Without an allocation client it kills no executor.
    override lazy val healthTrackerOpt: Option[HealthTracker] =
      Option.when(HealthTracker.isExcludeOnFailureEnabled(conf))(new HealthTracker(bus, conf, None, agenda.clock))

    override def shuffleOffers(offers: IndexedSeq[WorkerOffer]): IndexedSeq[WorkerOffer] = offers
    override def getRacksForHosts(hosts: Seq[String]): Seq[Option[String]] = hosts.map(racks.get)

    override def submitTasks(taskSet: TaskSet): Unit = {
      stageOf(taskSet) = dag.stageIdToStage(taskSet.stageId)
      readyTaskSets += taskSet
    }
    def admit(taskSet: TaskSet): Unit = super.submitTasks(taskSet)

    override def killAllTaskAttempts(stageId: Int, interrupt: Boolean, reason: String): Unit = {
      readyTaskSets.filterInPlace(_.stageId != stageId)
      super.killAllTaskAttempts(stageId, interrupt, reason)
    }

    override def checkSpeculatableTasks(): Unit = {
      if (pinned) Pins.runningTasks(this)
      super.checkSpeculatableTasks()
    }

    override def createTaskSetManager(taskSet: TaskSet, maxFailures: Int): TaskSetManager = {
      val manager = super.createTaskSetManager(taskSet, maxFailures)
      if (pinned) Pins(manager, racks)
      manager
    }
  }

  private val scheduler = new Scheduler
  def tasks: TaskSchedulerImpl = scheduler

  scheduler.taskResultGetter.stop()
  scheduler.taskResultGetter = new TaskResultGetter(sc.env, scheduler) {
    override def enqueueSuccessfulTask(manager: TaskSetManager, id: Long, data: ByteBuffer): Unit = {
      val result = outcome.toOption.get
      results += (() => tasks.handleSuccessfulTask(manager, id, result))
    }
    override def enqueueFailedTask(manager: TaskSetManager, id: Long, state: TaskState, data: ByteBuffer): Unit = {
      val reason = outcome.swap.toOption.get
      results += (() => tasks.handleFailedTask(manager, id, state, reason))
    }
    override def enqueuePartitionCompletionNotification(stage: Int, partition: Int): Unit =
      results += (() => tasks.handlePartitionCompleted(stage, partition))
  }
  // Tasks never run, so none calls the coordinator's barrier().
  scheduler.barrierCoordinator = new RpcEndpoint { override val rpcEnv: RpcEnv = sc.env.rpcEnv }
  Pins.set(scheduler, classOf[TaskSchedulerImpl], "abortTimer", agenda.timer(Phase.Abort))
  scheduler.initialize(backend)

  val dag: DAGScheduler = new DAGScheduler(sc, scheduler, bus, tracker, cache, sc.env, agenda.clock) {
    // There is no block manager to pass the heartbeat on to.
    override def executorHeartbeatReceived(
        executor: String,
        updates: Array[(Long, Int, Int, Seq[AccumulableInfo])],
        address: BlockManagerId,
        metrics: mutable.Map[(Int, Int), ExecutorMetrics]): Boolean = true
  }

  private val threadedLoop = dag.eventProcessLoop
  private val loop = new DAGSchedulerEventProcessLoop(dag) {
    override def post(event: DAGSchedulerEvent): Unit = dagEvents += event
  }
  dag.setEventProcessLoop(loop)
  Pins.set(dag, classOf[DAGScheduler], "messageScheduler", agenda.timer(Phase.Driver))

  def heartbeat(id: Long, from: BlockManagerId, progress: Progress): Unit =
    scheduler.executorHeartbeatReceived(from.executorId, Array(id -> metrics(progress)), from, mutable.Map.empty)

  def started(id: Long): Unit = scheduler.statusUpdate(id, TaskState.RUNNING, null)

  /** An executor's status message, as are `started` and `failed`. Spark reads the result only in `settle`. */
  def succeeded(id: Long, result: Any, progress: Option[Progress]): Unit = {
    outcome = Right(new ReadyResult(result, progress.toSeq.flatMap(metrics)))
    scheduler.statusUpdate(id, TaskState.FINISHED, null)
  }

  def failed(id: Long, reason: TaskFailedReason): Unit = {
    outcome = Left(reason)
    scheduler.statusUpdate(id, if (reason.isInstanceOf[TaskKilled]) TaskState.KILLED else TaskState.FAILED, null)
  }

  def settle(): Unit =
    while (results.nonEmpty || dagEvents.nonEmpty) {
      if (results.nonEmpty) results.dequeue()() else handle(dagEvents.dequeue())
    }

  def stop(): Unit = {
    threadedLoop.stop()
    dag.stop()
  }

  private def metrics(progress: Progress): Seq[AccumulatorV2[_, _]] =
    for ((total, value) <- Seq(recordsRead -> progress.records, runTime -> progress.runTimeMs)) yield {
      val update = new LongAccumulator
      update.metadata = total.metadata
      update.add(value)
      update
    }

  private def handle(event: DAGSchedulerEvent): Unit = {
    loop.onReceive(event)
    val ready = event match {
      case _: JobSubmitted | _: MapStageSubmitted => readyTaskSets.toSeq
      case _ => readyTaskSets.toSeq.sortBy(_.stageId)
    }
    readyTaskSets.clear()
    ready.foreach(scheduler.admit)
  }
}

private class ReadyResult(result: Any, metrics: Seq[AccumulatorV2[_, _]])
  extends DirectTaskResult[Any](ByteBuffer.allocate(0), metrics, Array.empty[Long]) {
  override def value(serializer: SerializerInstance): Any = result
}

/** Delivers each event on the spot to dynamic allocation's listeners, in the order they were added. */
private class DirectBus(conf: SparkConf) extends LiveListenerBus(conf) {
  private val receivers = mutable.Buffer.empty[SparkListenerInterface]
  private object Dispatch extends SparkListenerBus {
    def apply(receiver: SparkListenerInterface, event: SparkListenerEvent): Unit = doPostEvent(receiver, event)
  }

  override def addToManagementQueue(receiver: SparkListenerInterface): Unit = receivers += receiver
  override def post(event: SparkListenerEvent): Unit = receivers.foreach(Dispatch(_, event))
}
