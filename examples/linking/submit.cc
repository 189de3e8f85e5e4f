// Runs a problem on your own daemon, and saves its fields.

#include <iostream>

#include "client/client.h"
#include "client/download.h"
#include "client/formats/problem_file.h"
#include "client/input_files.h"
#include "client/local_daemon.h"
#include "proto/spec/messages.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: submit PROBLEM");
  const std::filesystem::path file = argv[1];
  const sim::client::Client server(sim::client::ensure_local_daemon);

  sim::v1::Problem problem = sim::client::read_problem(file);
  sim::client::InputFiles inputs;
  inputs.add(problem, file.parent_path());
  inputs.read_digests();
  inputs.upload(server.arrays());

  const std::string id = server.submit(problem).id();
  const auto job = server.watch(id, [](const sim::v1::WatchJobResponse& /*event*/) { return true; });
  if (!job || job->state() != sim::v1::Job::SUCCEEDED) throw std::runtime_error("job " + id + " did not succeed");
  for (const auto& [name, array] : job->fields())
    sim::client::download_npy(server.arrays(), sim::spec::from_message(array), name + ".npy");
  std::cout << job->check().message() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
