package org.apache.spark.scheduler.reference

import java.io.File
import scala.collection.mutable
import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.core.JsonParser
import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}

/** A scenario asks for something that the harness would otherwise pass over. */
class Refusal(message: String) extends Exception(message)

/** A value in a scenario file. Reading it as what it is not is a refusal, never a default. */
class Input(node: JsonNode, path: String) {
  def refuse(cause: String): Nothing = throw new Refusal(s"`$path` $cause")

  def text: String = if (node.isTextual) node.asText else refuse("must be a string")
  def flag: Boolean = if (node.isBoolean) node.asBoolean else refuse("must be true or false")
  def number: Double = if (node.isNumber) node.asDouble else refuse("must be a bare number")
  def whole: Long = if (node.isIntegralNumber) node.asLong else refuse("must be a bare whole number")
  def count: Int = Math.toIntExact(whole)
  def spelling: String = if (node.isValueNode) node.asText else refuse("must be one value")
  def names: Seq[String] = items.map(_.text)

  def oneOf(allowed: String*): String =
    if (allowed.contains(spelling)) spelling else refuse(s"must be ${allowed.mkString(" or ")}")

  def items: IndexedSeq[Input] = {
    if (!node.isArray) refuse("must be a list")
    (0 until node.size).map(i => new Input(node.get(i), s"$path[$i]"))
  }

  def perPartition: Int => Long = if (node.isArray) items.map(_.whole) else { val all = whole; _ => all }

  /** Refuses every key that `read` did not ask for. */
  def table[T](read: Table => T): T = {
    if (!node.isObject) refuse("must be a table")
    val table = new Table(node, if (path.isEmpty) "" else s"$path.")
    val result = read(table)
    table.refuseTheRest()
    result
  }
}

object Input {
  def of(file: File): Input =
    new Input(new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION).readTree(file), "")
}

class Table(node: JsonNode, prefix: String) {
  private val asked = mutable.Set.empty[String]

  def get(key: String): Option[Input] = {
    asked += key
    Option(node.get(key)).map(new Input(_, prefix + key))
  }

  def apply(key: String): Input = get(key).getOrElse(throw new Refusal(s"`$prefix$key` is missing"))
  def ms(key: String): Long = get(key).fold(0L)(_.whole)
  def flag(key: String): Boolean = get(key).exists(_.flag)
  def text(key: String): Option[String] = get(key).map(_.text)
  def names(key: String): Seq[String] = get(key).fold(Seq.empty[String])(_.names)
  def perPartition(key: String): Int => Long = get(key).fold((_: Int) => 0L)(_.perPartition)
  def tables[T](key: String)(read: Table => T): IndexedSeq[T] = get(key).toIndexedSeq.flatMap(_.items).map(_.table(read))

  def refuseTheRest(): Unit = {
    val rest = node.fieldNames.asScala.filterNot(asked).map(key => s"`$prefix$key`").toSeq
    if (rest.nonEmpty) throw new Refusal(s"the harness does not honour ${rest.mkString(", ")}")
  }
}
