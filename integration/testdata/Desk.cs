// What a desktop client does: it adds a job, and polls it until it has ended.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;
using System.Xml.Linq;
using JobProcessor;

public class Desk(string url, string mode, string type, string xml, string outputElement)
{
    readonly IJobService jobs = Connect.To<IJobService>(url, mode);

    // Returns the path of the result, and on a second line the percentages that were seen on the way.
    public string AddAndWatch()
    {
        // A StringWriter declares UTF-16, as the vendor's clients do.
        StringWriter writer = new() { NewLine = "\r\n" };
        XDocument.Parse(xml).Save(writer);
        string sent = writer.ToString(), token = Guid.NewGuid().ToString();
        Expect.That(sent.Contains("utf-16"), "a declaration of UTF-16");

        // This also gets the slow first call out of the way.
        Expect.Equal(JobStatus.NotFound, Get(Guid.NewGuid().ToString()).Status);
        string id = jobs.AddJob(new() { JobType = type, UserToken = token, JobMetadata = sent }).Id;

        List<int> percentages = [];
        JobInformation job;
        Stopwatch watch = Stopwatch.StartNew();
        do
        {
            Expect.That(watch.Elapsed.TotalMinutes < 3, "the job to end");
            Thread.Sleep(20);
            job = Get(id);
            if (percentages.LastOrDefault(-1) != job.Percentage) percentages.Add(job.Percentage);
        } while (job.Status is JobStatus.New or JobStatus.Queried or JobStatus.Started);

        Expect.Equal(null, job.FailureInformation.FailedMessage);
        Expect.Equal(JobStatus.Completed, job.Status);
        Expect.Equal(100, job.Percentage);
        Expect.Items(percentages.Order(), percentages);
        Expect.Items([id], jobs.GetClientJobs(new() { UserToken = token }).JobsIds);

        XElement before = Output(sent), after = Output(job.Metadata.JobMetadata);
        Expect.Equal(sent.Replace(before.ToString(), after.ToString()), job.Metadata.JobMetadata);
        return after.Value + "\n" + string.Join(' ', percentages.Where((int seen) => seen is > 0 and < 100));
    }

    XElement Output(string metadata) => XDocument.Parse(metadata).Root.Element(outputElement);

    JobInformation Get(string id) => jobs.GetJobInformation(new() { ID = id }).JobInformation;
}
