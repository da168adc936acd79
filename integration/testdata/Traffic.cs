// Desktop clients that add, follow, reset and delete jobs until they are stopped.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using JobProcessor;

public class Traffic(string argument)
{
    static Desk[] desks;
    static Task[] running;

    public void Start()
    {
        Desk.Url = argument;
        desks = [new("Buffered"), new("Streamed")];
        running = [.. desks.Select((Desk desk) => Task.Factory.StartNew(desk.Work, TaskCreationOptions.LongRunning))];
    }

    // A round that began before the change has ended once two more are counted.
    public void Redirect()
    {
        Desk.Url = argument;
        new Traffic("2").Continue();
    }

    // Returns once each client has done that many more rounds.
    public void Continue()
    {
        int[] targets = [.. desks.Select((Desk desk) => desk.Rounds + int.Parse(argument))];
        while (desks.Zip(targets).Any(((Desk Desk, int Target) pair) => pair.Desk.Rounds < pair.Target))
        {
            if (Task.WaitAny(running, 10) is int ended and >= 0) running[ended].Wait();
        }
    }

    // Returns a line for each run that was asked for, once all have completed.
    public string Stop()
    {
        Desk.Stopping = true;
        Task.WaitAll(running);
        return string.Join("\n", Desk.Runs);
    }
}

class Desk(string mode)
{
    public static volatile string Url;
    public static volatile bool Stopping;
    public static readonly ConcurrentQueue<string> Runs = [];
    public volatile int Rounds;

    static readonly string[] types = ["Ocr", "Convert"];
    readonly Random random = new(mode.Length);
    readonly Dictionary<string, string> open = [], done = []; // the metadata of each id
    readonly List<string> deleted = [];
    readonly Dictionary<string, IJobService> channels = [];
    IJobService jobs;
    int serial;

    public void Work()
    {
        for (DateTime? stopped = null; !Stopping || open.Count > 0; Rounds++, Thread.Sleep(100))
        {
            string url = Url;
            jobs = channels.GetValueOrDefault(url) ?? (channels[url] = Connect.To<IJobService>(url, mode));
            if (Stopping) Expect.That(DateTime.UtcNow - (stopped ??= DateTime.UtcNow) < TimeSpan.FromMinutes(1), $"the end of {open.Keys.First()}");
            else Act();
            Follow();
        }
        foreach (string id in done.Keys) Expect.Equal(JobStatus.Completed, Read(id).Status);
        foreach (string id in deleted) Expect.Equal(JobStatus.NotFound, Read(id).Status);
    }

    void Act()
    {
        // The client's quota holds some 1,100 ids.
        if (open.Count + done.Count < 800) Add();
        if (done.Count == 0) return;
        (string id, string metadata) = done.ElementAt(random.Next(done.Count));
        JobInformation job = Read(id);
        Expect.Items<object>([JobStatus.Completed, metadata], [job.Status, job.Metadata.JobMetadata]);
        switch (random.Next(4))
        {
            case 0:
                Reset(id, null);
                break;
            case 1:
                Reset(id, types.Single((string type) => type != job.JobType));
                break;
            case 2:
                Expect.Equal(true, jobs.DeleteJob(new() { ID = id }).IsDeleted);
                done.Remove(id);
                deleted.Add(id);
                break;
        }
    }

    void Add()
    {
        AddJobsRequest batch = [.. Enumerable.Range(0, random.Next(1, 3)).Select((int _) => new AddJobRequest
        {
            JobId = random.Next(3) == 0 ? Guid.NewGuid().ToString() : null,
            JobType = types[random.Next(2)],
            JobMetadata = $"run-{serial++}",
            UserToken = mode,
        })];
        string[] ids = batch.Count == 1 ? [jobs.AddJob(batch[0]).Id] : jobs.AddJobs(batch).Ids;
        foreach ((string id, AddJobRequest job) in ids.Zip(batch)) AwaitRun(id, job.JobMetadata);
    }

    void Reset(string id, string type)
    {
        string metadata = $"run-{serial++}";
        Expect.Equal(JobStatus.New, jobs.ResetJob(new() { ID = id, JobType = type, JobMetadata = metadata }).Status);
        done.Remove(id);
        AwaitRun(id, metadata);
    }

    void AwaitRun(string id, string metadata)
    {
        open.Add(id, metadata);
        Runs.Enqueue($"{id} {metadata}");
    }

    void Follow()
    {
        Expect.Items(open.Keys.Concat(done.Keys).Order(), jobs.GetClientJobs(new() { UserToken = mode }).JobsIds.Order());
        foreach ((string id, string metadata) in open.OrderBy((KeyValuePair<string, string> _) => random.Next()).Take(6).ToArray())
        {
            JobInformation job = Read(id);
            Expect.That(job.Status is JobStatus.New or JobStatus.Queried or JobStatus.Started or JobStatus.Completed, $"{id} to run, but it is {job.Status}");
            Expect.Equal(metadata, job.Metadata.JobMetadata);
            if (job.Status == JobStatus.Completed && open.Remove(id)) done.Add(id, metadata);
        }
    }

    JobInformation Read(string id) => jobs.GetJobInformation(new() { ID = id }).JobInformation;
}
