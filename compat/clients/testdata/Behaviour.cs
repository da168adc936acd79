// What a WCF client can see on its own. Each public method is a test.
using System;
using System.Linq;
using System.ServiceModel;
using System.ServiceModel.Channels;
using System.Text;
using JobProcessor;

public class Behaviour(string url, string mode)
{
    readonly IJobService jobs = Connect.To<IJobService>(url, mode);
    readonly string token = "Token " + Guid.NewGuid();

    string Add(string metadata = null, string type = "Ocr", string id = null) =>
        jobs.AddJob(new() { JobId = id, JobMetadata = metadata, JobType = type, UserToken = token }).Id;

    JobInformation Read(string id) => jobs.GetJobInformation(new() { ID = id }).JobInformation;

    string[] List(string userToken) => jobs.GetClientJobs(new() { UserToken = userToken }).JobsIds;

    void ReadsBack(string metadata) => Expect.Equal(metadata, Read(Add(metadata)).Metadata.JobMetadata);

    static void Faults(int errorId, string cause, Action call)
    {
        FaultException<JobProcessorFault> fault = Expect.Throws<FaultException<JobProcessorFault>>(call);
        Expect.Equal(errorId, fault.Detail.ErrorId);
        Expect.That(fault.Code.IsSenderFault, "the caller's fault");
        Expect.That(fault.Detail.ErrorMessage.Contains(cause), $"'{cause}' in '{fault.Detail.ErrorMessage}'");
    }

    // WCF throws this for HTTP errors, and for the fault codes that it knows as its own.
    static void Refuses(string cause, Action call)
    {
        string message = Expect.Throws<ProtocolException>(call).Message;
        Expect.That(message.Contains(cause), $"'{cause}' in '{message}'");
    }

    IJobService With(Action<BasicHttpBinding> change)
    {
        BasicHttpBinding binding = Connect.Binding(mode);
        change(binding);
        return Connect.To<IJobService>(url, binding);
    }

    public void ANewJobReadsBackAsItWasSent()
    {
        const string metadata = @"<?xml version=""1.0"" encoding=""UTF-16""?><OcrData><Image>\\files\a&amp;b.tif</Image></OcrData>";
        DateTime before = DateTime.UtcNow.AddSeconds(-1);
        string id = Add(metadata, "OCR ");
        JobInformation job = Read(id);

        Expect.Equal(Guid.Parse(id).ToString(), job.ID);
        Expect.Equal(JobStatus.New, job.Status);
        Expect.Items(["OCR ", metadata, token], [job.JobType, job.Metadata.JobMetadata, job.Metadata.UserToken]);
        Expect.Items([0, 0, 0], [job.Attempts, job.Percentage, job.FailureInformation.FailedErrorID]);
        Expect.Items([null, null, null, null], [job.Worker, job.Metadata.WorkerMetadata, job.Abort.AbortReason, job.FailureInformation.FailedMessage]);
        Expect.Items([null, null, null], [job.LastStartedTime, job.CompletedTime, job.FailedTime]);
        Expect.That(before <= job.AddedTime?.ToUniversalTime() && job.AddedTime?.ToUniversalTime() <= DateTime.UtcNow, $"the present, not {job.AddedTime}");
    }

    public void AnIdInAnyDotNetSpellingComesBackInTheUsualOne()
    {
        foreach (string format in new[] { "N", "D", "B", "P", "X" })
        {
            Guid id = Guid.NewGuid();
            string spelt = id.ToString(format).ToUpperInvariant();
            Expect.Equal(id.ToString(), Add(id: spelt));
            Expect.Equal(id.ToString(), Read(spelt).ID);
        }
        Expect.That(Guid.TryParse(Add(id: ""), out _), "a GUID for an empty id");
    }

    public void AMalformedIdIsATypedFault() => Faults(1, "nope", () => Add(id: "nope"));

    public void AnIdInUseUnderAnyTypeIsATypedFault()
    {
        string id = Add("first");
        Faults(2, id, () => Add("second", "Other", id));
        Expect.Equal("first", Read(id).Metadata.JobMetadata);
    }

    public void NilAndEmptyStayApart()
    {
        foreach (string text in new[] { null, "" })
        {
            JobInformation job = Read(jobs.AddJob(new() { JobMetadata = text, JobType = text, UserToken = text }).Id);
            Expect.Items([text, text, text], [job.Metadata.JobMetadata, job.JobType, job.Metadata.UserToken]);
            Expect.Equal(text != null, List("").Contains(job.ID));
        }
        Expect.Items([], List(null));
    }

    public void LineEndsAndBlanksReadBackTheSame()
    {
        foreach (string text in new[] { "a\r\nb\rc\nd", "\r", " ", "\t two \n" }) ReadsBack(text);
    }

    public void ControlCharactersReadBackTheSame()
    {
        ReadsBack("\u000F");
        ReadsBack(string.Concat(Enumerable.Range(0, 256).Select((int code) => (char)code)) + "\u2028\uFEFF\uFFFD\uFFFE\uFFFF\U0001F600]]>");
    }

    public void TheLongestMetadataReadsBackTheSame()
    {
        IJobService roomy = With((BasicHttpBinding b) => b.MaxReceivedMessageSize = b.ReaderQuotas.MaxStringContentLength = 32 << 20);
        string metadata = string.Concat(Enumerable.Repeat("<p>\u00E9\u20AC\U0001F600\r\nxx", (4 << 20) / 16));
        string id = Add(metadata);
        Expect.Equal(metadata, roomy.GetJobInformation(new() { ID = id }).JobInformation.Metadata.JobMetadata);
        Faults(4, "limits.metadata", () => Add(metadata + "!"));
    }

    public void ARequestPastTheLimitIsAnsweredRatherThanCutOff() => Refuses("(413)", () => Add(new string('m', 40 << 20)));

    public void RequestsInUtf16AreRead()
    {
        foreach (Encoding encoding in new[] { Encoding.Unicode, Encoding.BigEndianUnicode })
        {
            string id = With((BasicHttpBinding b) => b.TextEncoding = encoding).AddJob(new() { JobMetadata = "\u00E9\U0001F600" }).Id;
            Expect.Equal("\u00E9\U0001F600", Read(id).Metadata.JobMetadata);
        }
    }

    public void ABatchKeepsItsOrder()
    {
        string chosen = Guid.NewGuid().ToString();
        string[] ids = jobs.AddJobs([
            new() { JobMetadata = "0", JobType = "B", UserToken = token },
            new() { JobMetadata = "1", JobType = "A", UserToken = token, JobId = chosen },
            new() { JobMetadata = "2", UserToken = token }]).Ids;
        Expect.Equal(chosen, ids[1]);
        Expect.Items(["0", "1", "2"], ids.Select((string id) => Read(id).Metadata.JobMetadata));
    }

    public void ABatchIsStoredWholeOrNotAtAll()
    {
        string taken = Add();
        Faults(1, "job 2 of 2", () => jobs.AddJobs([new() { UserToken = token }, new() { JobId = "nope" }]));
        Faults(2, taken, () => jobs.AddJobs([new() { UserToken = token }, new() { JobId = taken }]));
        Faults(3, "job 2 of 2", () => jobs.AddJobs([new() { UserToken = token }, null]));
        Faults(4, "limits.batch", () => jobs.AddJobs([.. Enumerable.Repeat(new AddJobRequest { UserToken = token }, 10_001)]));
        Expect.Items([taken], List(token));
    }

    public void AnEmptyBatchGivesEmptyIdsAndANilOneATypedFault()
    {
        Expect.Items([], jobs.AddJobs([]).Ids);
        Faults(3, "nil", () => jobs.AddJobs(null));
    }

    public void AThousandIdsFitTheDefaultQuota()
    {
        string[] ids = jobs.AddJobs([.. Enumerable.Repeat(new AddJobRequest { UserToken = token }, 1000)]).Ids;
        Expect.Equal(1000, ids.Distinct().Count());
        Expect.Items(ids, List(token));
    }

    public void UserTokensIgnoreCaseAndTrailingBlanks()
    {
        Expect.Items([], List(token));
        string[] ids = [Add(), Add(type: "Other")];
        Expect.Items(ids, List(token.ToUpperInvariant() + "  "));
    }

    public void AnUnknownIdIsAnAnswerAndNoFault()
    {
        foreach (string id in new[] { Guid.NewGuid().ToString(), "nope", "", null })
        {
            JobInformation job = Read(id);
            Expect.Equal(JobStatus.NotFound, job.Status);
            Expect.Items([null, null, null, null], [job.ID, job.Abort.AbortReason, job.FailureInformation.FailedMessage, job.Metadata.UserToken]);
            Expect.Equal(false, jobs.AbortJob(new() { ID = id }).IsAborted);
            Expect.Equal(false, jobs.DeleteJob(new() { ID = id }).IsDeleted);
            Expect.Equal(JobStatus.NotFound, jobs.ResetJob(new() { ID = id }).Status);
        }
    }

    public void AWaitingJobIsAbortedAtOnce()
    {
        string id = Add();
        Expect.Equal(true, jobs.AbortJob(new() { ID = id, Reason = "wrong file" }).IsAborted);
        JobInformation job = Read(id);
        Expect.Items<object>([JobStatus.Aborted, true, "wrong file"], [job.Status, job.Abort.MustAbort, job.Abort.AbortReason]);
    }

    public void ResetReplacesOnlyWhatItIsGiven()
    {
        string id = Add("old");
        DateTime? added = Read(id).AddedTime;
        jobs.AbortJob(new() { ID = id, Reason = "why" });

        ResetJobResponse reset = jobs.ResetJob(new() { ID = id, JobMetadata = "" });
        JobInformation job = Read(id);
        Expect.Items<object>([JobStatus.New, "Ocr"], [reset.Status, reset.JobType]);
        Expect.Items<object>([JobStatus.New, "old", token, added, false, null],
            [job.Status, job.Metadata.JobMetadata, job.Metadata.UserToken, job.AddedTime, job.Abort.MustAbort, job.Abort.AbortReason]);

        Expect.Equal("Pdf", jobs.ResetJob(new() { ID = id, JobMetadata = "new", JobType = "Pdf" }).JobType);
        Expect.Items(["new", "Pdf"], [Read(id).Metadata.JobMetadata, Read(id).JobType]);
    }

    public void ADeletedJobIsGone()
    {
        string id = Add();
        Expect.Equal(true, jobs.DeleteJob(new() { ID = id }).IsDeleted);
        Expect.Equal(JobStatus.NotFound, Read(id).Status);
        Expect.Items([], List(token));
    }

    public void TheCloudFamilyIsAnsweredInItsOwnNamespaces()
    {
        Cloud.IJobService cloud = Connect.To<Cloud.IJobService>(url, mode);
        string id = cloud.AddJob(new() { JobMetadata = "old client", UserToken = token }).Id;
        string second = cloud.AddJobs([new() { UserToken = token }]).Ids.Single();
        Expect.Equal("old client", Read(id).Metadata.JobMetadata);
        Expect.Equal("old client", cloud.GetJobInformation(new() { ID = id }).JobInformation.Metadata.JobMetadata);
        Expect.Items([id, second], cloud.GetClientJobs(new() { UserToken = token }).JobsIds);
        Expect.Equal(true, cloud.AbortJob(new() { ID = id }).IsAborted);
        Expect.Equal(Cloud.JobStatus.New, cloud.ResetJob(new() { ID = id }).Status);
        Expect.Equal(true, cloud.DeleteJob(new() { ID = id }).IsDeleted);
        Expect.Equal(1, Expect.Throws<FaultException<Cloud.CloudFault>>(() => cloud.AddJob(new() { JobId = "nope" })).Detail.ErrorId);
    }

    public void UnknownHeadersAreIgnoredUnlessTheyMustBeUnderstood()
    {
        using (new OperationContextScope((IContextChannel)jobs))
        {
            MessageHeaders headers = OperationContext.Current.OutgoingMessageHeaders;
            headers.Add(MessageHeader.CreateHeader("VsDebuggerCausalityData", "urn:debugger", "uIDPo"));
            string id = Add();
            headers.Add(MessageHeader.CreateHeader("Security", "urn:security", "x", mustUnderstand: true));
            Refuses("mustUnderstand", () => Add());
            headers.Clear();
            Expect.Items([id], List(token));
        }
    }

    public void AnUnknownOperationIsActionNotSupported() =>
        Expect.Throws<ActionNotSupportedException>(() => Connect.To<INewerService>(url, mode).PauseJob());

    public void AValueOfTheWrongShapeIsDeserializationFailed() =>
        Refuses("AddJob/request", () => Connect.To<INewerService>(url, mode).AddJob("text"));

    public void MtomIsAMismatchOfBindings() =>
        Refuses("multipart/related", () => With((BasicHttpBinding b) => b.MessageEncoding = WSMessageEncoding.Mtom).AddJob(new()));
}

[ServiceContract(Name = "IJobService", Namespace = Spaces.Service)]
public interface INewerService
{
    [OperationContract] void PauseJob();
    [OperationContract] void AddJob(string request);
}
