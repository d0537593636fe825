// PoCL's operations on queues: each of its command nodes becomes a Command, which goes to the queue's fusion stage.
#include "pocl/host_commands.h"
#include "pocl/launches.h"
#include "pocl/objects.h"
#include "pocl/operations.h"
#include "rvx/support/log.h"

extern "C" void pocl_broadcast(cl_event event);

namespace rvx::umd {
namespace {

int init_queue(cl_device_id id, cl_command_queue handle) {
  const ContextData &context = ContextData::of(handle->context);
  const Device &device = device_of(id);
  const bool in_order = !(handle->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto queue = Queue::start(
      context.scheduler,
      {context.context, device, context.context->index_of(device), DeviceData::of(id).submitter, handle->id}, in_order);
  handle->data =
      new QueueData{queue, std::make_shared<FusionStage>(queue, handle->properties & CL_QUEUE_PROFILING_ENABLE)};
  RVX_LOG(Debug, "queue ", handle->id, " runs ", in_order ? "in order" : "out of order", " on `", device.name, "`");
  return CL_SUCCESS;
}

int free_queue(cl_device_id, cl_command_queue handle) {
  if (const std::unique_ptr<QueueData> data{static_cast<QueueData *>(handle->data)})
    data->queue->stop();
  return CL_SUCCESS;
}

void add_dependency(cl_event waiting, cl_event awaited) {
  CommandEvent &waiter = *CommandEvent::of(waiting);
  if (!awaited->queue || !is_rvx_device(awaited->queue->device))
    return waiter.add_wait(ContextData::of(waiting->context).external_events.watch(awaited));
  const std::shared_ptr<CommandEvent> &event = CommandEvent::of(awaited);
  waiter.add_wait(event);
  if (awaited->queue != waiting->queue && !event->is_finished()) {
    const QueueData &other = QueueData::of(awaited->queue);
    other.fusion->flush("another queue or thread waited between them");
    other.queue->expedite();
  }
}

bool is_launch(const _cl_command_node &node) {
  return node.type == CL_COMMAND_NDRANGE_KERNEL || node.type == CL_COMMAND_TASK;
}

Command::Kind kind_of(const _cl_command_node &node) {
  switch (node.type) {
  case CL_COMMAND_MARKER:
    return Command::Kind::Marker;
  case CL_COMMAND_BARRIER:
    return Command::Kind::Barrier;
  case CL_COMMAND_COMMAND_BUFFER_KHR: // it is not over while one of its commands runs
  case CL_COMMAND_UNMAP_MEM_OBJECT:   // it frees the record that its map uses
    return Command::Kind::Join;
  default:
    return Command::Kind::Ordinary;
  }
}

Work launch_work(cl_command_queue queue, const _cl_command_run &run, const Grid &grid,
                 const std::optional<compiler::WholeGrid> &part_of = std::nullopt) {
  if (grid.empty())
    return NoWork{};
  auto work = std::make_unique<DeviceWork>();
  const ClResult<> built = build_launch(work->launch(), queue, run, grid, part_of);
  if (built)
    return work;
  context_of(queue->context).report("a launch could not be set up: " + built.error().message);
  return NoWork{built.error().code};
}

/// Each part waits for the one before it, so the last, which has the application's event, ends as the whole does.
std::vector<Command> non_uniform_commands(cl_command_queue queue, const _cl_command_run &run,
                                          const std::shared_ptr<CommandEvent> &last, const WaitList &wait_list) {
  const std::vector<RangePart> parts = parts_of(run);
  std::vector<Command> commands;
  for (const RangePart &part : parts) {
    Work work = launch_work(queue, run, part.grid, part.whole);
    const bool has_failed = std::holds_alternative<NoWork>(work);
    if (has_failed)
      commands.clear();
    const bool is_last = has_failed || &part == &parts.back();
    WaitList awaited = commands.empty() ? wait_list : WaitList{commands.back().event()};
    commands.emplace_back(is_last ? EventPtr(last) : std::make_shared<PartEvent>(last), std::move(awaited),
                          std::move(work));
    if (is_last)
      break;
  }
  return commands;
}

void submit(_cl_command_node *node, cl_command_queue queue) {
  const cl_event handle = node->sync.event.event;
  POCL_UNLOCK_OBJ(handle);
  for (cl_mem memory : std::span(handle->mem_objs, handle->num_buffers))
    view_of(memory, queue->device).buffer->note_use_by(queue->id);

  const QueueData &data = QueueData::of(queue);
  const std::shared_ptr<CommandEvent> &event = CommandEvent::of(handle);
  if (is_launch(*node) && is_non_uniform(node->command.run)) {
    std::vector<Command> commands = non_uniform_commands(queue, node->command.run, event, event->take_wait_list());
    data.fusion->enqueue(commands);
  } else {
    const _cl_command_run &run = node->command.run;
    Command command(event, event->take_wait_list(),
                    is_launch(*node) ? launch_work(queue, run, full_groups_of(run)) : host_work(*node), kind_of(*node));
    data.fusion->enqueue({&command, 1});
  }
  data.queue->make_progress();
}

void flush(cl_device_id, cl_command_queue queue) {
  if (const QueueData &data = QueueData::of(queue); data.fusion->flush("the host flushed or waited between them"))
    data.queue->make_progress();
}

// PoCL flushes the queue before it calls these two.
void finish(cl_device_id, cl_command_queue queue) { QueueData::of(queue).queue->finish(); }

void wait_for_event(cl_device_id, cl_event event) {
  QueueData::of(event->queue).queue->wait_for(*CommandEvent::of(event));
}

void query_event(cl_event event) {
  const QueueData &data = QueueData::of(event->queue);
  data.fusion->flush("the host asked for a status between them");
  data.queue->poll();
}

RecordedCommand describe_recorded(cl_command_queue queue, const _cl_command_node &node) {
  RecordedCommand command;
  // Sync points count a buffer's commands from 1.
  for (const cl_sync_point_khr point :
       std::span(node.sync.syncpoint.sync_point_wait_list, node.sync.syncpoint.num_sync_points_in_wait_list))
    command.waits.push_back(point - 1);
  if (is_launch(node)) {
    if (const Grid grid = full_groups_of(node.command.run); !grid.empty() && !is_non_uniform(node.command.run))
      if (Launch launch; build_launch(launch, queue, node.command.run, grid))
        command.launch = std::move(launch);
  } else if (node.type != CL_COMMAND_FILL_IMAGE) { // which finds its image through its event, and has none yet
    command.transfer = as_transfer(node);
  }
  return command;
}

cl_int finalize_command_buffer(cl_device_id, cl_command_buffer_khr buffer) {
  const cl_command_queue queue = buffer->queues[0];
  if (buffer->num_queues > 1 || !QueueData::of(queue).fusion->may_fuse())
    return CL_SUCCESS;
  std::vector<RecordedCommand> commands;
  for (const _cl_command_node *node = buffer->cmds; node; node = node->next)
    commands.push_back(describe_recorded(queue, *node));
  QueueData::of(queue).fusion->prepare(commands);
  return CL_SUCCESS;
}

} // namespace

void add_queue_operations(pocl_device_ops &ops) {
  ops.init_queue = guarded<init_queue>;
  ops.free_queue = free_queue;
  ops.add_dependency = add_dependency;
  ops.submit = submit;
  ops.flush = flush;
  ops.join = finish;
  ops.wait_event = wait_for_event;
  ops.query_event = query_event;
  ops.update_event = CommandEvent::update;
  ops.free_event_data = CommandEvent::free;
  ops.broadcast = pocl_broadcast; // for other drivers' commands that wait for ours
  ops.create_finalized_command_buffer = guarded<finalize_command_buffer>;
}

} // namespace rvx::umd
