package org.apache.spark.scheduler.reference

import java.io.File
import java.nio.file.{Files, Path}
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Try}

/** `[--unpinned] NAME.json...`: writes Spark's answer, such as NAME.tasks.csv, beside each, and its timing to stdout. */
object Main {
  def main(args: Array[String]): Unit = {
    val (flags, files) = args.partition(_.startsWith("--"))
    val pinned = !flags.contains("--unpinned")
    val context = new Context(shipsTasks = !pinned)
    val failures = files.map(file => file -> Try(run(context, new File(file), pinned))).collect {
      case (file, Failure(refusal: Refusal)) => s"$file: ${refusal.getMessage}"
      case (file, Failure(cause)) => s"$file: $cause at ${cause.getStackTrace.find(isSpark).mkString}"
    }
    context.sc.stop()
    failures.foreach(System.err.println)
    sys.exit(failures.length.min(1))
  }

  private def isSpark(frame: StackTraceElement) = frame.getClassName.startsWith("org.apache.spark")

  private def run(context: Context, file: File, pinned: Boolean): Unit = {
    val scenario = Scenario.read(file)
    val poolsFile = Option.when(scenario.pools.nonEmpty)(writePools(scenario.pools))
    try context.withConf(scenario.conf ++ poolsFile.map("spark.scheduler.allocation.file" -> _.toUri.toString)) {
      val cluster = new Cluster(context.sc, scenario, pinned)
      context.useBackend(cluster)
      val started = System.nanoTime
      val tables = cluster.run()
      val result = tables.get("tasks").fold("stuck after")(lines => s"${lines.size - 1} tasks")
      println(f"${file.getName} $result ${(System.nanoTime - started) / 1e9}%.3f s")
      for ((name, lines) <- tables) Files.write(Path.of(s"${file.getPath.stripSuffix(".json")}.$name.csv"), lines.asJava)
    } finally poolsFile.foreach(Files.delete)
  }

  private def writePools(pools: Seq[PoolSpec]): Path = {
    val entries = pools.map { pool =>
      s"""<pool name="${pool.name}"><schedulingMode>${pool.mode}</schedulingMode>""" +
        s"<weight>${pool.weight}</weight><minShare>${pool.minShare}</minShare></pool>"
    }
    Files.writeString(Files.createTempFile("pools", ".xml"), entries.mkString("<allocations>", "", "</allocations>"))
  }
}
