package org.apache.spark.scheduler.reference

import org.apache.spark.{ExecutorAllocationClient, ExecutorAllocationManager, SparkContext}

/** Fills the scenario's places with executors as Spark's own ExecutorAllocationManager asks. */
class ClusterManager(
    sc: SparkContext, scenario: Scenario, profiles: Profiles, cluster: Cluster, driver: Driver, agenda: Agenda)
  extends ExecutorAllocationClient {

  private class Place(val spec: ExecutorSpec, val index: Int) {
    val profile: Int = profiles.idOf(spec)
    var open = false
    /** An executor is starting or alive here. */
    var taken = false
    var lives = 0
  }

  private val places = scenario.executors.zipWithIndex.map { case (spec, index) => new Place(spec, index) }
  private var requested = Map.empty[Int, Int]

  def start(): Unit = {
    for (place <- places) {
      agenda.plan(place.spec.joins, Phase.Join, place.index) { place.open = true; fill() }
      place.spec.leaves.foreach(agenda.plan(_, Phase.Leave, place.index) { place.open = false; vacate(place) })
    }
    // No cleaner: when a shuffle is forgotten would depend on the garbage collector.
    val manager = new ExecutorAllocationManager(
      this, driver.bus, sc.conf, None, agenda.clock, sc.resourceProfileManager, reliableShuffleStorage = false)
    Pins.set(manager, classOf[ExecutorAllocationManager], "executor", agenda.timer(Phase.Allocate))
    manager.start()
  }

  private def fill(): Unit = for ((profile, total) <- requested) {
    val (taken, free) = places.filter(place => place.profile == profile && place.open).partition(_.taken)
    free.take(total - taken.size).foreach(startExecutor)
  }

  private def startExecutor(place: Place): Unit = {
    place.taken = true
    place.lives += 1
    val id = if (place.lives == 1) place.spec.id else s"${place.spec.id}.${place.lives}"
    agenda.plan(agenda.now + scenario.costs.executorStartup, Phase.Join, place.index) {
      if (place.open) cluster.join(id, place.index)
    }
  }

  private def vacate(place: Place): Unit = {
    place.taken = false
    cluster.lose(place.index)
    fill()
  }

  override def requestTotalExecutors(
      totals: Map[Int, Int], localityAwareTasks: Map[Int, Int], tasksByHost: Map[Int, Map[String, Int]]): Boolean = {
    requested = totals
    fill()
    true
  }

  override def killExecutors(ids: Seq[String], adjustTarget: Boolean, countFailures: Boolean, force: Boolean): Seq[String] =
    for (id <- ids; executor <- cluster.activeExecutor(id)) yield {
      assert(!driver.tasks.isExecutorBusy(id), s"executor $id is released while it runs a task")
      executor.released = true
      agenda.plan(agenda.now, Phase.Leave, executor.place)(vacate(places(executor.place)))
      id
    }

  override def getExecutorIds(): Seq[String] = cluster.active.map(_.id).toSeq
  override def isExecutorActive(id: String): Boolean = cluster.activeExecutor(id).isDefined

  override def requestExecutors(more: Int): Boolean = unused
  override def killExecutorsOnHost(host: String): Boolean = unused
  override def decommissionExecutorsOnHost(host: String): Boolean = unused
  private def unused = throw new UnsupportedOperationException("ExecutorAllocationManager never asks for this")
}
