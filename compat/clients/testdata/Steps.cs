// Calls that a Go test makes between steps of its own.
using System;
using System.Linq;
using System.ServiceModel;
using JobProcessor;

public class Steps(string url, string id)
{
    readonly IJobService jobs = Connect.To<IJobService>(url);

    public bool Abort() => jobs.AbortJob(new() { ID = id, Reason = "enough" }).IsAborted;

    public void Reset() => jobs.ResetJob(new() { ID = id });

    public string Describe()
    {
        JobInformation job = jobs.GetJobInformation(new() { ID = id }).JobInformation;
        string times = string.Concat(new[] { job.LastStartedTime, job.FailedTime, job.CompletedTime }
            .Zip("SFC", (DateTime? time, char letter) => time?.ToUniversalTime() >= job.AddedTime?.ToUniversalTime() && time?.ToUniversalTime() <= job.LastUpdatedTime ? letter : time == null ? '-' : '?'));
        return $"{job.Status} {job.Percentage}% attempts={job.Attempts} worker={job.Worker} note={job.Metadata.WorkerMetadata} " +
            $"metadata={job.Metadata.JobMetadata} error={job.FailureInformation.FailedErrorID}:{job.FailureInformation.FailedMessage} " +
            $"abort={job.Abort.MustAbort}:{job.Abort.AbortReason} times={times}";
    }

    // As the vendor's clients do, with no conversion.
    public string PrintTimes()
    {
        JobInformation job = jobs.GetJobInformation(new() { ID = id }).JobInformation;
        return $"{job.AddedTime:HH:mm} {job.LastStartedTime:HH:mm} {job.FailedTime:HH:mm} {job.CompletedTime:HH:mm} {job.LastUpdatedTime:HH:mm}";
    }

    public void FindServerTooBusy()
    {
        Expect.Throws<ServerTooBusyException>(() => Describe());
        Expect.Throws<ServerTooBusyException>(() => Connect.To<IJobService>(url, "Streamed").AddJob(new()));
    }

    // The calls whose bodies the wsdl package keeps as samples.
    public void SendSamples()
    {
        jobs.AddJob(new()
        {
            JobId = id,
            JobType = "OCR",
            UserToken = "scans",
            JobMetadata = "<?xml version=\"1.0\" encoding=\"UTF-16\"?><OcrData><ImageFileName>\\\\files\\in\\a.tif</ImageFileName>\r\n</OcrData>",
        });
        jobs.AddJobs([
            new() { JobId = "8a41d7c2-06f3-4b5a-a1e9-72c5d3b9f460", JobMetadata = "one", JobType = "OCR", UserToken = "scans" },
            new() { JobId = "c95e2b77-1d08-4f6c-8e23-4ab0f7d1965e", UserToken = "" }]);
        jobs.GetClientJobs(new() { UserToken = "scans" });
        jobs.GetJobInformation(new() { ID = id });
        jobs.AbortJob(new() { ID = id });
        jobs.ResetJob(new() { ID = id });
        jobs.DeleteJob(new() { ID = id });
        Expect.Throws<FaultException<JobProcessorFault>>(() => jobs.AddJob(new() { JobId = "nope" }));
    }
}
