package org.apache.spark.scheduler.reference

import java.util.concurrent.{ScheduledExecutorService, ScheduledFuture, ScheduledThreadPoolExecutor, TimeUnit}
import scala.collection.mutable

import org.apache.spark.util.ManualClock

/** Events of one instant are taken in this order. */
object Phase extends Enumeration {
  val Join, Leave, TaskEnd, Driver, Submit, Cancel, Speculate, Revive, Abort, Allocate = Value
}

/** The virtual clock and its events, ordered by time, phase, rank and then order of planning. */
class Agenda {
  type Ticket = (Long, Phase.Value, Long, Long)

  val clock = new ManualClock(0)
  private val events = mutable.TreeMap.empty[Ticket, () => Unit]
  private var planned = 0L

  def now: Long = clock.getTimeMillis()

  def plan(time: Long, phase: Phase.Value, rank: Long = 0)(action: => Unit): Ticket = {
    planned += 1
    val ticket = (time, phase, rank, planned)
    events(ticket) = () => action
    ticket
  }

  def cancel(ticket: Ticket): Unit = events -= ticket

  def repeat(period: Long, phase: Phase.Value)(action: => Unit): Unit =
    plan(now + period, phase) { action; repeat(period, phase)(action) }

  def step(): Unit = {
    val (ticket @ (time, _, _, _), action) = events.head
    events -= ticket
    clock.setTime(time)
    action()
  }

  /** Stands in for one of Spark's timer threads. Spark keeps none of the futures. */
  def timer(phase: Phase.Value): ScheduledExecutorService = new ScheduledThreadPoolExecutor(0) {
    override def schedule(action: Runnable, delay: Long, unit: TimeUnit): ScheduledFuture[_] = {
      plan(now + unit.toMillis(delay), phase)(action.run())
      null
    }

    override def scheduleWithFixedDelay(action: Runnable, first: Long, period: Long, unit: TimeUnit): ScheduledFuture[_] = {
      plan(now + unit.toMillis(first), phase) { action.run(); repeat(unit.toMillis(period), phase)(action.run()) }
      null
    }
  }
}
