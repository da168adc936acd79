# Saves one row of JobsTable as Export-Csv does with the result of a query.
param([string] $Path)

[cultureinfo]::CurrentCulture = 'en-US'
[object] $null_ = [DBNull]::Value
[System.Collections.Specialized.OrderedDictionary] $row = [ordered] @{
    cGuid = [guid] '6F9619FF-8B86-D011-B42D-00C04FC964F1'; cStatus = 'Completed'; cWorker = 'Worker1'
    cAttempts = 1; cPercentage = 100; cAddedTime = [datetime] '2024-03-05T10:00:00.123'; cLastStartedTime = $null_
    cLastUpdatedTime = [datetime] '2024-03-05T09:00:05'; cCompletedTime = [datetime] '2024-03-05T10:00:05'
    cFailedTime = $null_; cFailedErrorID = 0; cFailedMessage = $null_; cMustAbort = $false; cAbortReason = $null_
    cUserToken = "M`u{fc}ller"; cJobMetadata = "<a b=`"c`">`r`n`r`n  one</a>"; cWorkerMetadata = $null_; cJobType = 'Ocr'
}
[System.Data.DataTable] $table = [System.Data.DataTable]::new()
foreach ($name in $row.Keys) { [void] $table.Columns.Add($name, [object]) }
[void] $table.Rows.Add([object[]] $row.Values)
$table | Export-Csv -Path $Path -IncludeTypeInformation
# The default of Windows PowerShell 5.1.
$table | Export-Csv -Path "$Path.ascii" -IncludeTypeInformation -Encoding ascii
