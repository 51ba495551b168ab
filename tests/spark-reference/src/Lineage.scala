package org.apache.spark.scheduler.reference

import scala.collection.mutable

import org.apache.spark._
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.TaskLocality.TaskLocality
import org.apache.spark.storage.{BlockId, BlockManagerId, BlockManagerMaster, RDDBlockId, StorageLevel}

private case class Slice(index: Int) extends Partition

/** An RDD that Spark schedules and nobody computes. */
class ModelRdd(sc: SparkContext, @transient val spec: RddSpec, edges: Seq[Dependency[_]])
  extends RDD[(Int, Int)](sc, edges) {

  override def compute(split: Partition, context: TaskContext): Iterator[(Int, Int)] =
    throw new UnsupportedOperationException("tasks never run")

  override def getPartitions: Array[Partition] = Array.tabulate(spec.partitions)(Slice)

  override def getStorageLevel: StorageLevel =
    if (spec.cache) StorageLevel.MEMORY_ONLY else StorageLevel.NONE

  override def isBarrier(): Boolean = spec.barrier || super.isBarrier()

  /** Sources answer as HadoopRDD does, unions as UnionRDD, one-shuffle readers as ShuffledRDD. */
  override def getPreferredLocations(split: Partition): Seq[String] = dependencies match {
    case Seq() => spec.locations(split.index)
    case Seq(shuffle: ShuffleDependency[_, _, _]) =>
      SparkEnv.get.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
        .getPreferredLocationsForShuffle(shuffle, split.index)
    case all =>
      all.collect { case range: RangeDependency[_] =>
        range.getParents(split.index).flatMap(p => range.rdd.preferredLocations(range.rdd.partitions(p)))
      }.flatten
  }
}

/** The scenario's RDDs and named shuffles. */
class Lineage(sc: SparkContext, scenario: Scenario, profiles: Profiles) {
  val rdds = mutable.Map.empty[String, ModelRdd]
  val shuffles = mutable.Map.empty[String, RankedShuffle]
  private val unnamedRanks = Iterator.from(scenario.shuffles.size)

  for (spec <- scenario.rdds) {
    val parts = spec.union.map(rdds)
    val starts = parts.scanLeft(0)(_ + _.spec.partitions)
    val edges: Seq[Dependency[_]] =
      spec.narrow.map(parent => new OneToOneDependency(rdds(parent))) ++
        parts.zip(starts).map { case (p, at) => new RangeDependency(p, 0, at, p.spec.partitions) } ++
        spec.shuffle.map(parent => new RankedShuffle(rdds(parent), spec.partitions, unnamedRanks.next())) ++
        spec.reads.map(shuffles)
    val rdd = new ModelRdd(sc, spec, edges)
    spec.profile.map(profiles.byName).foreach(rdd.withResources)
    rdds(spec.name) = rdd
    for ((shuffle, rank) <- scenario.shuffles.zipWithIndex if shuffle.rdd == spec.name) {
      shuffles(shuffle.name) = new RankedShuffle(rdd, shuffle.partitions, rank)
    }
  }
}

/** Where cached partitions live; the DAG scheduler asks this instead of real block managers. */
class BlockDirectory(conf: SparkConf) extends BlockManagerMaster(null, null, conf, true) {
  private val holders = mutable.Map.empty[BlockId, Seq[BlockManagerId]].withDefaultValue(Nil)

  def store(block: BlockId, at: BlockManagerId): Unit = holders(block) = (holders(block) :+ at).distinct
  def holds(block: BlockId): Boolean = holders(block).nonEmpty

  override def getLocations(blocks: Array[BlockId]): IndexedSeq[Seq[BlockManagerId]] =
    blocks.toIndexedSeq.map(holders)
  override def removeExecutor(id: String): Unit =
    holders.mapValuesInPlace((_, places) => places.filter(_.executorId != id))
  override def removeExecutorAsync(id: String): Unit = removeExecutor(id)
}

/** What computing one partition takes, given what is cached at this moment. */
case class Work(ms: Long, penalty: Long, blocks: Seq[BlockId], shuffles: Seq[Int]) {
  def +(other: Work): Work = Work(ms + other.ms, penalty + other.penalty, blocks ++ other.blocks, shuffles ++ other.shuffles)
}

object Work {
  def of(rdd: ModelRdd, partition: Int, level: TaskLocality, cache: BlockDirectory): Work = {
    val penalty = rdd.spec.penalty.get(level).fold(0L)(_(partition))
    val block = Option.when(rdd.spec.cache)(RDDBlockId(rdd.id, partition))
    if (block.exists(cache.holds)) return Work(0, penalty, Nil, Nil)
    val inputs = rdd.dependencies.flatMap {
      case shuffle: ShuffleDependency[_, _, _] => Seq(Work(0, 0, Nil, Seq(shuffle.shuffleId)))
      case narrow: NarrowDependency[_] =>
        narrow.getParents(partition).map(of(narrow.rdd.asInstanceOf[ModelRdd], _, level, cache))
    }
    inputs.foldLeft(Work(rdd.spec.cost(partition), penalty, block.toSeq, Nil))(_ + _)
  }
}
